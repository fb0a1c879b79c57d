"""A measured row, and its line of Markdown."""

from dataclasses import dataclass

from races.harness import Run

HEAD = """| Work | Yoke s | Yoke MB | Fastest peer | Peer s | Peer MB | Speed-up | Target | Other peers |
| --- | ---: | ---: | --- | ---: | ---: | ---: | --- | --- |"""


@dataclass
class Row:
    work: str
    ours: Run
    #: The fastest counts.
    peers: dict[str, Run]
    #: The least speed-up, or 0 for none.
    target: float
    #: Set for a run within a budget. Any other may take as much memory as its peer.
    limit_mb: float | None = None

    @property
    def peer(self) -> str:
        return min(self.peers, key=lambda name: self.peers[name].seconds)

    @property
    def speed_up(self) -> float:
        return self.peers[self.peer].seconds / self.ours.seconds

    @property
    def too_slow(self) -> bool:
        return self.speed_up < self.target

    @property
    def too_large(self) -> bool:
        return self.ours.peak_mb > (self.limit_mb or self.peers[self.peer].peak_mb)

    def markdown(self) -> str:
        theirs = self.peers[self.peer]
        verdict = f"{self.target:.2g}x" if self.target else "none"
        verdict += ", missed" * self.too_slow + ", over in memory" * self.too_large
        others = (
            f"{name}: {run.seconds:.3g} s, {run.peak_mb:.0f} MB"
            for name, run in self.peers.items()
            if name != self.peer
        )
        cells = [self.work, f"{self.ours.seconds:.3g}", f"{self.ours.peak_mb:.0f}"]
        cells += [self.peer, f"{theirs.seconds:.3g}", f"{theirs.peak_mb:.0f}"]
        return f"| {' | '.join([*cells, f'{self.speed_up:.2f}x', verdict, '; '.join(others)])} |"
