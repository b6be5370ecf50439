"""A parallel file system: its servers, their speed, and where each file's bytes lie."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..records import Component
from .workload import GIB, MIB, Run

_INSTANTIATED = 1 << 4  # a Lustre component's `init` flag
_SAMPLED_REQUESTS = 512


@dataclass(frozen=True, eq=False)
class File:
    path: str
    components: Sequence[Component]

    def component_at(self, offset: int) -> Component:
        return next(part for part in self.components if part.end < 0 or offset < part.end)

    def pieces(self, offset: int, size: int) -> Iterator[tuple[int, int]]:
        """The (server, bytes) pairs that one request is split into."""
        end = offset + size
        while offset < end:
            part = self.component_at(offset)
            stripe, within = divmod(offset, part.stripe_size)  # from the start of the file
            length = min(end - offset, part.stripe_size - within)
            yield part.osts[stripe % len(part.osts)], length
            offset += length

    def spread(self, run: Run) -> dict[int, float]:
        """The share of a run's bytes on each server."""
        part = self.component_at(run.offset)
        if part is self.component_at(run.end - 1) and len(part.osts) == 1:
            return {part.osts[0]: 1.0}
        shares: Counter[int] = Counter()
        if run.gap == 0:
            for part in self.components:
                end = run.end if part.end < 0 else min(run.end, part.end)
                start = max(run.offset, part.start)
                rounds, rest = divmod(max(end - start, 0), part.stripe_size * len(part.osts))
                shares.update(dict.fromkeys(part.osts, rounds * part.stripe_size))
                for server, length in self.pieces(start, rest):
                    shares[server] += length
        elif run.count > _SAMPLED_REQUESTS and run.step % part.stripe_size:
            shares.update(self.component_at(run.end - 1).osts)  # it drifts over all of them
        else:
            for index in range(min(run.count, _SAMPLED_REQUESTS)):
                for server, length in self.pieces(run.offset + index * run.step, run.size):
                    shares[server] += length
        total = sum(shares.values())
        return {server: length / total for server, length in shares.items() if length}


@dataclass
class Storage:
    """The defaults are a mid-sized Lustre system in good health."""

    fstype: str = "lustre"
    mount: str = "/scratch"
    servers: int = 48
    block: int = MIB  # what Darshan takes for the alignment, and the default stripe size
    bandwidth: float = 1.5 * GIB  # of one server, per second
    latency_s: float = 4e-4  # the round trip of a request to an idle server
    request_s: float = 2e-5  # what each request costs a server, whatever its size
    seek_s: float = 1e-3  # and each request out of order
    partial_s: float = 1e-4  # and each write to part of a page, which it must read first
    lock_s: float = 5e-4  # and each write that takes a stripe's lock from another client
    sync_s: float = 6e-3  # the round trip of an fsync
    metadata_rate: float = 30_000.0  # calls per second, over all clients
    load: float = 0.0  # the share of every server that other jobs take
    slowdown: dict[int, float] = field(default_factory=dict)  # sick servers, and by what factor
    _next_server: int = field(default=0, init=False)

    def create(
        self,
        name: str,
        stripes: int | None = None,
        stripe_size: int | None = None,
        first: int | None = None,
    ) -> File:
        """A new file, placed round-robin unless `first` names its first server.

        Lustre gives it one stripe by default, and other file systems all their servers.
        """
        count = stripes or (1 if self.fstype == "lustre" else self.servers)
        servers = self._allocate(count, first)
        part = Component(servers, stripe_size or self.block)
        return File(f"{self.mount}/{name}", [part])

    def create_progressive(self, name: str, extents: Sequence[tuple[int, int]]) -> File:
        """A Lustre file with a progressive layout (PFL), given as (end, stripe count) pairs."""
        starts = [0, *(end for end, _ in extents)]
        parts = [
            Component(self._allocate(count, None), self.block, start, end, flags=_INSTANTIATED)
            for start, (end, count) in zip(starts, extents)
        ]
        return File(f"{self.mount}/{name}", parts)

    def _allocate(self, count: int, first: int | None) -> list[int]:
        if first is None:
            first = self._next_server
            self._next_server += count
        return [(first + index) % self.servers for index in range(count)]
