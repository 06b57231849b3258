#!/usr/bin/env python3
"""Runs a real cluster on Linux under kills, and prints its memory and open files as it goes.

Two workers are killed throughout, and a third never. The coordinator is killed only in the first quarter,
and its book, whose caches fill slowly, stops growing for the last third. So a leak has time to show.
"""

import argparse
import json
import os
import random
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import urlopen

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from served import ENVIRONMENT, Served

WORKERS = ["lasting", "killed", "audited"]
SECONDS_BETWEEN_KILLS = 20
SAMPLES = 24


class Cluster:
    def __init__(self, program: Path, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.served = Served(program, folder, f"http://{address}")
        self.commands = {"data": ["serve", "--listen", address]}
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        for name in WORKERS:
            token = self.served.run("token", "create", name)["token"]
            self.commands[name] = ["work", self.served.url, "--token", token, "--cores=1", "--normal-priority"]
        for name in WORKERS[:2]:
            self.served.run("contributor", "trust", name)

    def restart(self, name: str) -> None:
        if earlier := self.processes.get(name):
            earlier.kill()
            earlier.wait()
        folder = self.served.folder
        with (folder / f"{name}.log").open("a") as log:
            command: list[str | Path] = [self.served.program, "--data", folder / name, *self.commands[name]]
            self.processes[name] = subprocess.Popen(command, env=ENVIRONMENT, stdout=log, stderr=log)
        while name == "data":
            self.expect_alive()
            try:
                with urlopen(f"{self.served.url}/readyz", timeout=60):
                    return
            except OSError:
                time.sleep(0.1)

    def expect_alive(self) -> None:
        for name, process in self.processes.items():
            if process.poll() is not None:
                sys.exit(f"{name} ended by itself: {(self.served.folder / f'{name}.log').read_text()[-2000:]}")

    def work_a_second(self, share: float) -> None:
        for state, seconds in [(signal.SIGCONT, share), (signal.SIGSTOP, 1 - share)]:
            for name in WORKERS:
                self.processes[name].send_signal(state)
            time.sleep(seconds)
        self.expect_alive()

    def games(self) -> int:
        return sum(campaign["games"] for campaign in self.served.run("campaign", "list")["campaigns"])

    def usage(self, name: str) -> dict[str, int]:
        process = Path(f"/proc/{self.processes[name].pid}")
        pages = int((process / "statm").read_text().split()[1])
        return {"mib": pages * os.sysconf("SC_PAGESIZE") >> 20, "files": len(list((process / "fd").iterdir()))}


def soak(cluster: Cluster, seconds: int, share: float) -> None:
    run, chance, kills = cluster.served.run, random.Random(1), dict.fromkeys(cluster.commands, 0)
    for name in cluster.commands:
        cluster.restart(name)
    run("evolve", "--forever", "--nodes", "30", "--search-factor", "2", "--detach")
    began, samples = time.monotonic(), 0
    while samples < SAMPLES:
        cluster.work_a_second(share)
        done = (time.monotonic() - began) / seconds
        if chance.randrange(SECONDS_BETWEEN_KILLS) == 0:
            victim = chance.choice(WORKERS[1:] + ["data"] * (done < 0.25))
            shown = cluster.games()
            cluster.restart(victim)
            kills[victim] += 1
            if cluster.games() < shown:
                sys.exit(f"games were lost when {victim} was killed")
        if done * SAMPLES >= samples + 1:
            samples += 1
            usage = {"coordinator": cluster.usage("data"), "worker": cluster.usage("lasting")}
            sample = {"minutes": round(done * seconds / 60), "games": cluster.games(), **usage}
            print(json.dumps(sample | {"positions": run("book", "stats")["positions"]}), flush=True)
            run("match", "builtin", "builtin,nodes=40", "--nodes", "30", "--games", "100", "--detach")
            if samples == SAMPLES * 2 // 3:
                run("campaign", "stop", "1")
                run("match", "builtin", "builtin,nodes=40", "--nodes", "30", "--games", "1M", "--detach")
            run("prune", "--older-than", f"{seconds // 8}s", "--yes")
    contributors, check = run("contributor", "list")["contributors"], run("check")
    audits = {kind: sum(one[f"audits_{kind}"] for one in contributors) for kind in ("passed", "failed")}
    print(json.dumps({"kills": kills, "audits": audits, "check": check}))
    if audits["failed"] or not check["ok"]:
        sys.exit("an honest worker was accused, or the data differs from the ledger")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evobook", type=Path, help="a release build")
    parser.add_argument("--minutes", type=int, default=120)
    parser.add_argument("--share", type=float, default=0.06, help="of each second in which the workers run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        cluster = Cluster(arguments.evobook.resolve(), Path(scratch))
        try:
            soak(cluster, arguments.minutes * 60, arguments.share)
        finally:
            for process in cluster.processes.values():
                process.kill()
                process.wait()


if __name__ == "__main__":
    main()
