"""The tarball, the Debian package and the image work in roots that hold nothing undeclared.

The Compose file and the manifests are checked by their own tools, and their commands are run in
the image. Nothing here compiles: each artefact is made of the program under test.
"""

import json
import os
import re
import shlex
import zipfile
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml
from test_shipping import assert_whole

import servers
from artefacts import Image, Rooted, install_deb, run
from program import ROOT, Program
from scripts import play_script
from servers.kubernetes import api_server
from servers.process import free_port
from servers.programs import conda_bin, conda_offers
from servers.receiver import Receiver

pytestmark = pytest.mark.skipif(
    os.environ.get("SEXTON_DEPENDENCIES", "apt") != "apt", reason="they are made on Debian 12"
)
needs_conda = pytest.mark.skipif(
    not conda_offers("etcd=3"), reason="its tools come from conda-forge, which needs micromamba"
)

# Berlin's midnight is an hour before UTC's, so the second row stays only if the zone is known.
RETAIN = shlex.split(
    "retain --table events --time created_at --before 2020-01-01T23:00:00Z"
    " --time-zone Europe/Berlin --yes --json"
)


def create_events(db):
    time = "TIMESTAMP" if db.server.family == "postgres" else "DATETIME"
    db.execute(f"CREATE TABLE events (id INT PRIMARY KEY, created_at {time})")
    db.execute("INSERT INTO events VALUES (1, '2020-01-01 23:30'), (2, '2020-01-02 00:30')")


def assert_works(output_of, db):
    """`output_of` runs a command that must succeed."""
    assert json.loads(output_of("demo", "--json"))["complete"]
    create_events(db)
    output_of(*RETAIN, "--db", db.url.replace("127.0.0.1", "localhost"))
    assert db.query("SELECT id FROM events") == [(2,)]


def with_hosts(root):
    (root / "etc").mkdir(exist_ok=True)
    (root / "etc/hosts").write_text("127.0.0.1 localhost\n")
    return root


@pytest.fixture(scope="module")
def tarball(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    (folder / "sexton-0.0.1-linux-x86_64.tar.gz").touch()
    run(ROOT / "scripts/package", folder, env={**os.environ, "SEXTON_BUILD": str(build)})
    [made] = folder.iterdir()
    return made


@pytest.fixture(scope="module")
def prefix(tarball, tmp_path_factory):
    """Where it is unpacked, in a root with nothing else but /etc/hosts and a link to it."""
    root = with_hosts(tmp_path_factory.mktemp("root"))
    folder = root / "any place"
    folder.mkdir()
    run("tar", "-C", folder, "-xzf", tarball, "--strip-components=1")
    (root / "link").symlink_to("any place/bin/sexton")
    return folder


@pytest.fixture
def unpacked(prefix, tmp_path):
    with Rooted(prefix.parent, "/link", tmp_path) as program:
        yield program


@pytest.fixture(scope="module")
def image(tarball, tmp_path_factory):
    built = Image(tarball, tmp_path_factory.mktemp("image"))
    yield built
    built.remove()


# Oracle's MySQL needs a client plugin for its default way of logging in.
@pytest.mark.engines("postgres", "oracle")
def test_the_tarball_needs_nothing_of_the_system(unpacked, db):
    assert_works(lambda *words: unpacked.run(*words).expect(0).stdout, db)


@pytest.mark.engines("postgres")
def test_the_tarball_reads_utf16_writes_a_zip_and_verifies_certificates(unpacked, db):
    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    db.execute("INSERT INTO users VALUES (1), (2)")
    (unpacked.folder / "ids.txt").write_text("1\n", encoding="utf-16")
    with Receiver(tls_folder=unpacked.folder) as receiver:
        hook = f"{{name: hook, entity: user, webhook: '{receiver.url}', secret: whsec_{'a' * 32}}}"
        unpacked.configure(db.url, f"entities: {{user: {{table: users}}}}\ntargets: [{hook}]")
        unpacked.run("install", "--yes").expect(0)
        unpacked.run("export", "user", 2, "-o", "user.zip").expect(0)
        with zipfile.ZipFile(unpacked.folder / "user.zip") as export:
            assert export.testzip() is None
        # With no authorities at all, the complaint would be that their file cannot be read.
        erased = unpacked.run("erase", "user", "--ids-from", "ids.txt", "--yes").expect(0)
        assert "certificate is not trusted" in str(erased)
        unpacked.run("purge", "--yes", env={"SSL_CERT_FILE": "hook.crt"}).expect(0)
        assert len(receiver.calls) == 1


def test_the_tarball_has_the_manual_and_the_licence_of_each_library(prefix):
    assert_whole(prefix)
    folder = prefix / "share/doc/sexton/bundled"
    listed = re.findall(r"^(\S+)\t\S+=\S+$", (folder / "packages.tsv").read_text(), re.MULTILINE)
    assert all((folder / f"{name}.copyright").stat().st_size for name in listed)
    covered = {Path(each).name for each in run("dpkg-query", "-L", *listed).stdout.splitlines()}
    assert {each.name for each in (prefix / "lib/sexton").rglob("*.so*")} <= covered
    assert (folder / "common-licenses/LGPL-2.1").exists()
    links = [each for each in prefix.rglob("*") if each.is_symlink()]
    assert [each for each in links if not each.resolve().is_relative_to(prefix)] == []


@pytest.mark.parametrize(("folder", "advice"), [("copy", "link to bin/sexton"), ("a:b", "rename")])
def test_a_misplaced_launcher_says_what_to_do(prefix, tmp_path, folder, advice):
    program = tmp_path / folder / "bin/sexton"
    run("install", "-D", prefix / "bin/sexton", program)
    with Program(program, tmp_path) as misplaced:
        result = misplaced.run("--version")
    assert result.code != 0
    assert advice in result.stderr


@pytest.mark.engines("postgres")
def test_the_debian_package_declares_all_that_it_and_its_unit_use(build, tmp_path, db):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    [package] = tmp_path.glob("sexton_*.deb")
    assert "-dev" not in run("dpkg-deb", "--field", package, "Depends").stdout
    for line in run("dpkg-deb", "--contents", package).stdout.splitlines():
        assert re.match(r"(-rw-r--r--|[-d]rwxr-xr-x) root/root .* \./usr/", line)
    root = tmp_path / "root"
    install_deb(package, root)
    assert_whole(root / "usr")
    assert (root / "usr/share/zsh/vendor-completions/_sexton").exists()
    unit = (root / "usr/lib/systemd/system/sexton.service").read_text()
    programs = re.findall(r'^Exec\w+="?([^" ]+)', unit, re.MULTILINE)
    assert programs[0] == "/usr/bin/sexton"
    for program in programs:
        with Rooted(root, program, tmp_path) as each:
            each.run("--version").expect(0)
    with Rooted(with_hosts(root), "/usr/bin/sexton", tmp_path) as sexton:
        assert_works(lambda *words: sexton.run(*words).expect(0).stdout, db)


@pytest.mark.engines("postgres")
def test_the_image(image, db):
    assert image.config["User"] == "65532:65532"
    assert_works(lambda *words: image.run(words, {}, {}), db)


@needs_conda
@pytest.mark.engines("postgres")
def test_the_compose_file_erases_a_user_in_five_services(image, shared_server, engine):
    compose = [conda_bin("docker-compose=5") / "docker-compose", "-f", "compose.yml"]
    resolved = run(*compose, "config", "--format=json", cwd=ROOT / "examples/services")
    assert resolved.stderr == ""
    services = json.loads(resolved.stdout)["services"]
    with ExitStack() as stack:
        addresses = {"kafka": stack.enter_context(servers.Kafka()).url}
        databases = {}
        for name, service in services.items():
            if name.endswith("-db"):
                is_postgres = service["image"].startswith("postgres:")
                db = shared_server(engine if is_postgres else "mysql").create_database()
                databases[name] = stack.enter_context(db)
                play_script(db, Path(service["volumes"][0]["source"]).read_text())
                addresses[name] = db.url

        def container(name, *words):
            """Its command, variables and mounts, with local servers for those that it names."""
            service = services[name]
            env = {
                key: addresses[re.search(r"//(?:.*@)?([\w-]+)", url)[1]]
                for key, url in service["environment"].items()
            }
            mounts = {each["target"]: each["source"] for each in service["volumes"]}
            return words or service["command"], env, mounts

        agents = [name.removesuffix("-db") for name in databases]
        for name in agents:
            image.run(*container(*services[name]["depends_on"]))
            stack.enter_context(image.running(*container(name)))

        def subscribers():
            return image.run(*container("users", "graph", "--json"))

        servers.wait_until(lambda: all(name in subscribers() for name in agents), "all have met")
        image.run(*container("users", "erase", "user", "7", "--purge", "--wait", "--yes"))
        receipt = image.run(*container("users", "receipt", "user", "7"))
        assert len(agents) == 5
        assert all(name in receipt for name in agents)
        assert databases["points-db"].query("SELECT id FROM points") == [(1,)]


@pytest.fixture(scope="module")
def manifests():
    """As Kubernetes would store them, in a namespace with the strictest policy for pods."""
    with api_server() as kubectl:
        policy = "pod-security.kubernetes.io/warn=restricted"
        assert kubectl("label", "namespace", "default", policy).returncode == 0
        strictly = ["--dry-run=server", "--validate=strict", "--warnings-as-errors"]
        done = kubectl("create", "-k", str(ROOT / "packaging/kubernetes"), *strictly, "-o=yaml")
    assert done.returncode == 0, done.stderr
    return {each["kind"]: each for each in yaml.safe_load_all(done.stdout)}


def answers(url):
    with suppress(OSError), urlopen(url) as response:
        return response.status == 200
    return False


@needs_conda
@pytest.mark.engines("postgres")
def test_the_manifests_are_admitted_and_their_containers_work(manifests, image, db, sexton):
    pod = manifests["Deployment"]["spec"]["template"]["spec"]
    job = manifests["CronJob"]["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    [install], [agent], [retain] = pod["initContainers"], pod["containers"], job["containers"]
    version = sexton.run("--version").stdout.split()[-1]
    assert {each["image"] for each in (install, agent, retain)} == {f"sexton:{version}"}

    address = f"127.0.0.1:{free_port()}"
    listen = f"0.0.0.0:{agent['ports'][0]['containerPort']}"
    config = sexton.folder / "config"
    config.mkdir()
    for name, text in manifests["ConfigMap"]["data"].items():
        (config / name).write_text(text.replace(listen, address))
    run("chmod", "-R", "a+rX", config)

    def container(spec):
        [path] = [each["mountPath"] for each in spec["volumeMounts"] if each["name"] == "config"]
        return spec["args"], {"DATABASE_URL": db.url, "ADMIN_TOKEN": "a" * 64}, {path: config}

    db.execute("CREATE TABLE users (id INT PRIMARY KEY)")
    create_events(db)
    db.execute("INSERT INTO events VALUES (3, now())")
    image.run(*container(install))
    with image.running(*container(agent)):
        paths = [agent[probe]["httpGet"]["path"] for probe in ("livenessProbe", "readinessProbe")]
        servers.wait_until(
            lambda: all(answers(f"http://{address}{path}") for path in paths), "the probes pass"
        )
        image.run(*container(retain))
    assert db.query("SELECT id FROM events") == [(3,)]


@needs_conda
def test_the_release_workflow_passes_actionlint():
    run(conda_bin("actionlint=1.7") / "actionlint", ROOT / ".github/workflows/release.yaml")


@needs_conda
def test_another_system_gets_every_library_from_conda_forge(tmp_path):
    (tmp_path / "os-release").write_text("ID=fedora\n")
    sources = [each for folder in ("src", "demo") for each in (ROOT / folder).rglob("*.[ch]*")]
    includes = {line for each in sources for line in re.findall("#include <.*>", each.read_text())}
    (tmp_path / "all.cpp").write_text("\n".join(sorted(includes)))
    steps = """set -e; source scripts/common.sh; install_packages build; configure "$1/build"
        echo "$conda_environments/build"
        g++ -std=c++20 $(pkg-config --cflags libmariadb libpq) -M "$1/all.cpp"
        ninja -C "$1/build" -t commands sexton | tail -n1"""
    elsewhere = ["--ro-bind", tmp_path / "os-release", Path("/etc/os-release").resolve()]
    command = ["bwrap", "--dev-bind", "/", "/", *elsewhere, "bash", "-c", steps, "bash", tmp_path]
    done = run(*command, cwd=ROOT, env={**os.environ, "SEXTON_DEPENDENCIES": ""})
    environment, used = done.stdout.split("\n", 1)
    assert f"{environment}/include/CLI/App.hpp" in used
    assert f"{environment}/lib/libpq.so" in used
    assert not re.findall(r"\s/(?:usr|lib)/\S*", used)
