#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/buf.h"
#include "base/mask.h"

/* Every secret here is made up, and stands between « and ». */
static const char *const commands[] = {
    "train --token «abc» --epochs 3",
    "train --token=«abc» in.h5",
    "train --api-key «abc» --api_key=«def» --apiKey «ghi» --apikey «jkl»",
    "app -password «1234» -passwd=«/x» -pass «s3cr3t» -pw «x»",
    "app --password «-x9!Q» --db-password «a,b=c;d&e» -v",
    "gpg --passphrase «correct horse battery» --batch",
    "env HF_TOKEN=«abc» PGPASSWORD=«def» MY_KEY=«ghi» KEY=«value» MYSQL_PWD=«x» ./a.out",
    "env DB_PASSWORD_PROD=«abc» SECRET_KEY_BASE=«def» API_KEY_2=«ghi»",
    "GITHUB_PAT=«a1b2c3d4e5f6g7h8»",
    "env AWS_SECRET_ACCESS_KEY=«/JalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY» a",
    "srun --export=ALL,WANDB_API_KEY=«abc»,N=2 a",
    "train.py a.b.secret_key=«abc» +hub.token=«def» ++db.password=«ghi» lr=0.1",
    "train.py db={user:bob,password:«abc»} hub.token='«a b»' x=1",
    "train --config {\"api_key\": \"«a b\\\"c»\", \"n\": 1, \"auth\": {\"password\":\"«x»\"}}",
    "train --config {\\\"token\\\":\\\"«abc»\\\"} --keys {'api_keys': [«'a', 'b'»]}",
    "python -c login(token=\"«abc»\"); os.environ['HF_TOKEN'] = '«def»'",
    "run ['a', '--token', '«abc»']",
    "app --db postgres://bob:«hunter2»@db/x redis://:«p@ss»@h:6379 ftp://a:«b/c#d»@h/",
    "app --url=https://me@site.org:«abc»@host/x --proxy bob:«abc»@proxy.site.org:3128",
    "git clone https://«0123456789abcdef0123»@host/a.git",
    "get https://b.s3.amazonaws.com/k?X-Amz-Expires=60&X-Amz-Signature=«0a1b2c»&x=1",
    "get https://a.blob.core.windows.net/c?sv=2022&sig=«Ab%2Bc» https://h/?key=«abc»",
    "app Server=db;Uid=bob;Pwd=«abc»;AccountKey=«d/e==»;Port=1",
    "curl -H Authorization: Bearer «abc» -H X-Api-Key: «def» https://h",
    "curl -H \"authorization: Basic «YTpi»\" -H PRIVATE-TOKEN:«abc» -H Cookie: «a=b; c=d» -s",
    "/usr/bin/curl -u bob:«abc» --user=al:«d:e» -ubo:«f» -sSu cy:«g» https://h",
    "env NEO4J_AUTH=«neo4j/Tr0ub4dor3» app --proxy-user bob:«Tr0ub4dor4» --hf_auth «abcdef»",
    "app -H x-api-key:«abc» --use_auth_token=«hunter2»",
    "mysql -u root -p«abc» db",
    "tao model ssd train -k «abc» -e spec --key «nvidia»",
    "opt --pass instcombine --pass=second --pass «hunter» --db-pass «second» --pass «second1»",
    "apptainer exec --nv -B /a:/b --pwd work a.sif app --pwd «abc»",
    "singularity run --nv a.sif --pwd «abc»",
    "sshpass -p «abc» ssh -p 22 host",
    "docker login -u bob -p «abc» nvcr.io",
    "redis-cli -a «abc» ping",
    "smbclient //h/s -U bob%«abc»",
    "wandb login «0123456789abcdef0123456789abcdef01234567»",
    "train --wandb «0123456789abcdef0123456789abcdef01234567» --key «hunter2»",
    "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG»",
    "a «hf_aBcDeFgHiJkLmNoPqRsTuVwXyZaBcDeFgH» -t «ghp_0123456789abcdefghij»",
    "a «AKIAIOSFODNN7EXAMPLE»",
    "a «sk-proj-aB3dE5gH7jK9mN1pQ3sT5v_x-Y» x=«eyJhbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln» b",
    "notify https://hooks.slack.com/services/«T0/B0/abc» done",
    "/out/lr=0.1,password=«abc»/run_«hf_aBcDeFgHiJkLmNoPqRsTuVwXyZaBcDeFgH»/last.pt",
    "train --set db.password «abc» DB.PASSWORD «def» SOLVER.LR 0.1 --param password «ghi» in.h5",
    "train --params user bob password «hunter2» token «Zq7Xw9Kp2Lm4Vt8R» lr 0.1",
    "vllm serve m --api-key «first1234 second5678» --port 80 --token «abc» train2024.h5",
    "sqlplus -s bob/«a@b»@db:1521/x @sql/a.sql; sqlldr userid=al/«abc» control=dir/a.ctl",
    "a mssql:///?odbc_connect=UID%3Dbob%3BPWD%3D«abc» b?c=%7B%22token%22%3A«%22abc%22%7D»",
    "a https://api.telegram.org/bot123456:«Zq7Xw9Kp2Lm4»/send 123456:«AAq7Xw9Kp2Lm4Vt8R»",
    "a --tokens «Zq7Xw9Kp2Lm4Vt8R» --comet_api «Zq7Xw9Kp2Lm4Vt8R» --tokens a.bin --use_api v2",
    "mc alias set s3 https://host:9000 «bobkey abc» --api S3v4",

    /* Cut off at Darshan's limit. */
    "a --token «ab»",
    "a «hf_aBcDeFgH»",
    "a «hf_ab»<TRUNCATED>",
    "a «ghp_0123»",
    "a postgres://bob:«hunt»",
    "a {\"secret\": \"«ab c»",

    /* Harmless. */
    "train --max-tokens 512 --max_new_tokens=100000 --tokenizer gpt2 --num_keys 1000000",
    "train --key-file path --token-file t --password-file p --api-key-env NAME --token-budget 4096",
    "train --eos-token </s> --pad_token [PAD] --sort-key name2024 --json-key text --key loss",
    "run --user 1000:1000 --user root:staff --auth ldap",
    "train --use-auth-token True --no-password in.h5 --token --verbose --password",
    "train --credentials /home/bob/c.json --key ~/.ssh/id_rsa --secret conf/s.yaml",
    "train --token $HF_TOKEN",
    "train --revision 0123456789abcdef0123456789abcdef01234567 --pass 2 --passes 3 --bypass all",
    "bench hf_Longformer hf_T5_large hf_datasets_cache task-0123456789abcdefghijklmn hf_DistilBert",
    "run sk-learn-baseline-20240101 ASIA_2020 PWD=/home/bob --author bob --monkey 1",
    "apptainer run docker://ubuntu:22.04@sha256:0123abcd docker://ubuntu:jammy",
    "a http://host:8080/a@b ssh://git@github.com:22/a git@github.com:a/b.git tcp://[::1]:29500",
    "rsync -p a bob@host:/x host:/data/a@b.c --rdzv-endpoint=node1:29400",
    "train --initializer_token toy --batch_key donor10x_v3 data.token=word --train-token 300B",
    "train --level token data --unit key value MODEL.KEY name node12345:29500 50%25",
    "mysql -p db; mkdir -p out; python -u a:b",
    "/data/key=2024a1/token=the/part-0.parquet",
    "void at::native::sort_key<key::Token>(token const&), model.py(12): next_token: decode",
};

/* The command with its secrets, or with WS_MASK for each. */
static const char *written(struct ws_arena *arena, const char *command, bool masked)
{
    struct ws_buf out = {0};
    for (const char *open; (open = strstr(command, "«"));) {
        const char *secret = open + strlen("«"), *close = strstr(secret, "»");
        ws_buf_append(&out, command, (size_t)(open - command));
        ws_buf_append(&out, masked ? WS_MASK : secret,
                      masked ? strlen(WS_MASK) : (size_t)(close - secret));
        command = close + strlen("»");
    }
    ws_buf_puts(&out, command);
    return ws_buf_finish(&out, arena);
}

static void secrets_are_masked_and_nothing_else(void **state)
{
    (void)state;
    struct ws_arena arena = {0};
    for (size_t i = 0; i < WS_COUNT(commands); i++) {
        const char *masked = written(&arena, commands[i], true);
        assert_string_equal(ws_mask_secrets(&arena, written(&arena, commands[i], false)), masked);
        assert_string_equal(ws_mask_secrets(&arena, masked), masked);
    }
    ws_arena_free(&arena);
}

static void a_cut_at_any_byte_shows_no_password(void **state)
{
    (void)state;
    const char *command = "a --password ZZZZ https://u:ZZZZ@h {\"token\":\"ZZZZ\"} curl -u u:ZZZZ";
    struct ws_arena arena = {0};
    for (size_t length = 0; length <= strlen(command); length++)
        assert_null(
            strchr(ws_mask_secrets(&arena, ws_arena_strndup(&arena, command, length)), 'Z'));
    ws_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked_and_nothing_else),
        cmocka_unit_test(a_cut_at_any_byte_shows_no_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
