"""Kubernetes' API server, with no nodes. It checks manifests, and runs nothing."""

import secrets
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from servers import process
from servers.programs import conda_bin

Kubectl = Callable[..., subprocess.CompletedProcess[str]]


@contextmanager
def api_server() -> Iterator[Kubectl]:
    """Gives a function that runs kubectl against it."""
    folder = process.make_folder(durable=False)
    port, token = process.free_port(), secrets.token_hex()
    clients, peers = (f"http://127.0.0.1:{process.free_port()}" for _ in range(2))
    etcd: process.Command = [
        conda_bin("etcd=3") / "etcd",
        *(f"--{name}-client-urls={clients}" for name in ("listen", "advertise")),
        *(f"--{name}-peer-urls={peers}" for name in ("listen", "initial-advertise")),
        f"--initial-cluster=default={peers}",
    ]
    server: process.Command = [
        conda_bin("kubernetes-server=1.34") / "kube-apiserver",
        *(f"--etcd-servers={clients}", f"--secure-port={port}", "--cert-dir=."),
        *(f"--{name}-address=127.0.0.1" for name in ("bind", "advertise")),
        *(f"--service-account-{name}-file=accounts.key" for name in ("key", "signing-key")),
        *("--service-account-issuer=tests", "--service-cluster-ip-range=10.0.0.0/24"),
        *("--token-auth-file=tokens.csv", "--endpoint-reconciler-type=none"),
    ]
    client: process.Command = [
        conda_bin("kubernetes-client=1.34") / "kubectl",
        *(f"--server=https://127.0.0.1:{port}", f"--token={token}", "--insecure-skip-tls-verify"),
    ]

    def kubectl(*words: str) -> subprocess.CompletedProcess[str]:
        # This home has no kubeconfig, so no cluster of the user's is reached.
        env = {"HOME": str(folder)}
        return subprocess.run([*client, *words], env=env, capture_output=True, text=True)

    with ExitStack() as stack:
        stack.callback(shutil.rmtree, folder)
        (folder / "tokens.csv").write_text(f"{token},tests,1,system:masters\n")
        process.run(["openssl", "genrsa", "-out", "accounts.key", "2048"], folder)
        for command in (etcd, server):
            daemon = process.Daemon(command, folder, signal.SIGKILL)
            stack.callback(daemon.end)
        daemon.wait_until(lambda: kubectl("get", "--raw=/readyz").returncode == 0)
        daemon.wait_until(lambda: kubectl("get", "namespace", "default").returncode == 0)
        yield kubectl
