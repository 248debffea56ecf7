"""Hosts made of namespaces: each has its own network, name, monotonic clock and folders.

Nothing is added to the machine's own network or mounts. A namespace lives as long as a process
that reads a pipe from this one, so it goes away however the tests end.
"""

import contextlib
import os
import shlex
import subprocess

from harness import environment, run

NETWORK = "10.77.0.0/24"
CLOCK_OFFSETS = {"alpha": 0, "beta": 3 * 3600, "gamma": 86400 + 17}
PASSED_BY_SSH = ("PATH", "HOME", "HWLOC_COMPONENTS")


class Cluster:
    """`private` and `scratch` are other folders on each host; `shared` is the same on all."""

    def __init__(self, root, stack):
        self.root, self.stack = root, stack
        self.private, self.scratch, self.shared = root / "private", root / "tmp", root / "shared"
        for folder in self.private, self.scratch, self.shared:
            folder.mkdir()
        addresses = {name: f"10.77.0.{n}" for n, name in enumerate(CLOCK_OFFSETS, 1)}
        (root / "hosts").write_text("127.0.0.1 localhost\n" + "".join(
            f"{address} {name}\n" for name, address in addresses.items()))
        self.switch = self.hold("--net")
        self.on_switch("ip link add switch up type bridge")
        self.pids = {name: self.add_host(name, address) for name, address in addresses.items()}
        self.agent = self.write_agent()

    def hold(self, *namespaces):
        holder = self.stack.enter_context(subprocess.Popen(
            ["unshare", *namespaces, "sh", "-c", "echo $$; exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return int(holder.stdout.readline())

    def on_switch(self, script):
        run(["nsenter", "--target", self.switch, "--net", "sh", "-ec", script])

    def add_host(self, name, address):
        pid = self.hold("--net", "--uts", "--mount", "--time", "--fork",
                        f"--monotonic={CLOCK_OFFSETS[name]}", f"--boottime={CLOCK_OFFSETS[name]}")
        self.on_switch(f"ip link add {name} type veth peer name eth0 netns {pid}\n"
                       f"ip link set {name} master switch up")
        for folder in self.private, self.scratch:
            self.seen_on(name, folder).mkdir(parents=True)
        run([*enter(pid), "sh", "-ec", f"""
            cd {shlex.quote(str(self.root))}
            hostname {name}
            mount --bind hosts /etc/hosts
            mount --bind {name}/private private
            mount --bind {name}/tmp tmp
            mount -t tmpfs tmpfs /dev/shm
            mount -t sysfs sysfs /sys
            ip link set lo up
            ip address add {address}/24 dev eth0
            ip link set eth0 up"""])
        return pid

    def seen_on(self, name, path):
        """Where the tests find what a host has at a private path."""
        return self.root / name / path.relative_to(self.root)

    def write_agent(self):
        """Stands in for ssh, which passes hardly any environment either."""
        kept = [f"{name}={value}" for name, value in environment(TMPDIR=self.scratch).items()
                if name in (*PASSED_BY_SSH, "TMPDIR")]
        cases = "".join(f'{name}) shift; exec {shlex.join([*enter(pid), "env", "-i", *kept])}'
                        ' sh -c "$*";;\n' for name, pid in self.pids.items())
        agent = self.root / "agent"
        agent.write_text(f'#!/bin/sh\ncase $1 in\n{cases}esac\necho "no host $1" >&2\nexit 255\n')
        agent.chmod(0o755)
        return agent

    def run(self, command, cwd, status=0, **variables):
        """Runs a command on the first host, set up to reach the others."""
        for name in self.pids:
            (self.seen_on(name, cwd) if self.private in cwd.parents else cwd).mkdir(exist_ok=True)
        # Debian's MPICH mostly hangs in MPI_Finalize over UCX's TCP, also untraced, so its
        # messages go through the System V memory that the hosts share.
        settings = dict(TMPDIR=self.scratch, OMPI_MCA_plm_rsh_agent=self.agent,
                        OMPI_MCA_btl_tcp_if_include=NETWORK, OMPI_MCA_oob_tcp_if_include=NETWORK,
                        OMPI_MCA_rtc="^hwloc", HYDRA_LAUNCHER="rsh", HYDRA_IFACE="eth0",
                        HYDRA_LAUNCHER_EXEC=self.agent, UCX_TLS="self,sysv", UCX_NET_DEVICES="eth0")
        assignments = [f"{name}={value}" for name, value in variables.items()]
        return run([*enter(self.pids["alpha"]), "env", "-C", cwd, *assignments, *command],
                   env=settings, status=status, timeout=60)


def enter(pid):
    return ["nsenter", "--target", str(pid), "--net", "--uts", "--mount", "--time"]


@contextlib.contextmanager
def three_hosts(root):
    assert os.geteuid() == 0, "making namespaces needs root"
    with contextlib.ExitStack() as stack:
        yield Cluster(root, stack)
