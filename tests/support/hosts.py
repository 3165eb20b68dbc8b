"""Several hosts on one machine, as network namespaces, with real Open MPI and Slurm.

`isolate()` moves the calling program into namespaces of its own. Those have no link to any other
network, and whatever runs in them ends with the program. Only Slurm needs root.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

SKIPPED = 77  # As CTest is told.
INTERFACE = "eth0"
PRIVATE = Path("/run/private")  # Each host has its own, and its TMPDIR there.
SHARED = Path("/run/shared")


def isolate() -> None:
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin:/sbin"
    if os.environ.pop("HOSTS_ISOLATED", None):
        subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
        PRIVATE.mkdir()
        SHARED.mkdir()
        return
    for program in ("ip", "tc", "mpirun"):
        if shutil.which(program) is None:
            print(f"skipped: {program} is not installed")
            sys.exit(SKIPPED)
    user = ["--user", "--map-root-user"] if os.geteuid() != 0 else []
    spaces = ["--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child"]
    os.environ["HOSTS_ISOLATED"] = "1"
    # The shell is the namespace's first process, and so reaps its orphans.
    program_line = ["sh", "-c", '"$@"; exit', "sh", sys.executable, *sys.argv]
    os.execvp("unshare", ["unshare", *user, *spaces, *program_line])


def eventually(condition: Callable[[], object], seconds: float = 60) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def system(line: str) -> None:
    subprocess.run(line, shell=True, check=True)


class Hosts:
    """Each has its own name, address and temporary folder, and with `pinned` one CPU."""

    def __init__(self, names: Sequence[str] = ("ant", "bee"), pinned: bool = False) -> None:
        self.names = list(names)
        self._holders: dict[str, subprocess.Popen[bytes]] = {}
        self._daemons: list[subprocess.Popen[str]] = []
        table = "".join(f"{self.address(name)} {name}\n" for name in names)
        (SHARED / "hosts").write_text("127.0.0.1 localhost\n" + table)
        system(f"mount --bind {SHARED}/hosts /etc/hosts")
        system("ip link add name switch type bridge && ip link set dev switch up")
        cpus = sorted(os.sched_getaffinity(0))
        for index, name in enumerate(names):
            self._add(name, [cpus[index % len(cpus)]] if pinned else cpus)
        # In place of ssh: it hands on no variables, and waits for ever for a host that is cut off.
        shell = SHARED / "remote-shell"
        shell.write_text(
            f'#!/bin/sh\nhost=$1; shift\n[ ! -e "{SHARED}/cut-$host" ] || exec sleep 600\n'
            f'exec env -i PATH="$PATH" HOME="$HOME" "{SHARED}/on-$host" sh -c "$*"\n'
        )
        shell.chmod(0o755)
        self.environment = {
            "OMPI_MCA_plm_rsh_agent": str(shell),
            "PRTE_MCA_plm_ssh_agent": str(shell),
        }

    def address(self, name: str) -> str:
        return f"10.77.0.{self.names.index(name) + 1}"

    def _add(self, name: str, cpus: list[int]) -> None:
        setup = f"hostname {name} && mount -t tmpfs none {PRIVATE} && echo && exec sleep infinity"
        holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", "sh", "-c", setup], stdout=subprocess.PIPE
        )
        assert holder.stdout is not None and holder.stdout.readline()
        holder.stdout.close()
        self._holders[name] = holder
        enter = SHARED / f"on-{name}"
        enter.write_text(
            f"#!/bin/sh\nexec nsenter --target {holder.pid} --net --uts --mount "
            f'env -C "$PWD" TMPDIR={PRIVATE} taskset -c {",".join(map(str, cpus))} "$@"\n'
        )
        enter.chmod(0o755)
        system(
            f"ip link add name to-{name} type veth peer name {INTERFACE} netns {holder.pid} && "
            f"ip link set dev to-{name} master switch up && {enter} sh -c '"
            f"ip link set dev lo up && ip address add {self.address(name)}/24 dev {INTERFACE} && "
            f"ip link set dev {INTERFACE} up'"
        )

    def start(self, name: str, command: Sequence[object], **options: Any) -> subprocess.Popen[str]:
        environment = os.environ | self.environment | options.pop("env", {})
        words = [str(word) for word in (SHARED / f"on-{name}", *command)]
        return subprocess.Popen(
            words, env=environment, text=True, stdin=subprocess.DEVNULL, **options
        )

    def output(self, name: str, command: Sequence[object]) -> str:
        return self.start(name, command, stdout=subprocess.PIPE).communicate()[0]

    def processes(self, name: str, having: str = "") -> list[int]:
        """Those on a host whose command line has the text."""
        holder = self._holders[name].pid
        network = os.readlink(f"/proc/{holder}/ns/net")
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                line = (folder / "cmdline").read_text(errors="replace")
                if line and having in line and os.readlink(folder / "ns/net") == network:
                    found.append(int(folder.name))
            except OSError:
                continue
        return [pid for pid in found if pid != holder]

    def limit(self, rate: str | None) -> None:
        """What each host can send, as in 200mbit."""
        queue = f"tbf rate {rate} burst 64kb latency 50ms" if rate else "pfifo"
        for name in self.names:
            system(f"{SHARED}/on-{name} tc qdisc replace dev {INTERFACE} root {queue}")

    def cut(self, name: str) -> None:
        """Its packets vanish, and neither end is told."""
        (SHARED / f"cut-{name}").touch()
        system(f"ip link set dev to-{name} nomaster")

    def mend(self, name: str) -> None:
        (SHARED / f"cut-{name}").unlink()
        system(f"ip link set dev to-{name} master switch")

    def kill(self, name: str, having: str = "") -> None:
        for pid in self.processes(name, having):
            subprocess.run(["kill", f"-{signal.SIGKILL.value}", str(pid)], capture_output=True)

    def start_slurm(self, cpus: int = 2, gpus: int = 0) -> None:
        folder = SHARED / "slurm"
        folder.mkdir()
        settings = {
            "ClusterName": "test",
            "SlurmctldHost": self.names[0],
            "SlurmUser": "root",
            "AuthType": "auth/none",
            "CredType": "cred/none",
            "ProctrackType": "proctrack/linuxproc",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_CPU",
            "SlurmdParameters": "config_overrides",
            "MpiDefault": "none",
            "MailProg": "/bin/true",
            "StateSaveLocation": folder,
            "SlurmdSpoolDir": f"{folder}/%n",
            "SlurmctldPidFile": folder / "controller.pid",
            "SlurmdPidFile": f"{folder}/%n.pid",
            "NodeName": f"{','.join(self.names)} CPUs={cpus}",
            "PartitionName": "all Nodes=ALL Default=YES",
        }
        if gpus:  # Slurm takes any device file for a GPU.
            settings = {"GresTypes": "gpu", **settings}
            settings["NodeName"] = f"{settings['NodeName']} Gres=gpu:{gpus}"
            (folder / "gres.conf").write_text(f"Name=gpu File=/dev/tty[0-{gpus - 1}]\n")
        (folder / "slurm.conf").write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
        self.environment["SLURM_CONF"] = str(folder / "slurm.conf")
        with (folder / "log").open("w") as log:
            for name, daemon in [
                (self.names[0], "slurmctld"),
                *((n, "slurmd") for n in self.names),
            ]:
                self._daemons.append(self.start(name, [daemon, "-D"], stdout=log, stderr=log))
        idle = ["sinfo", "--noheader", "--Node", "--states=idle", "--responding", "--format=%t"]
        if not eventually(lambda: self.output(self.names[0], idle) == "idle\n" * len(self.names)):
            raise RuntimeError("Slurm did not start:\n" + (folder / "log").read_text())

    def close(self) -> None:
        for name, holder in self._holders.items():
            self.kill(name)
            system(f"ip link delete dev to-{name}")
            holder.kill()
            holder.wait()
        for daemon in self._daemons:
            daemon.wait()
        system("ip link delete dev switch && umount /etc/hosts")
        subprocess.run(["find", SHARED, "-mindepth", "1", "-delete"], check=True)
