"""What the console says while things change under it.

Each flow runs on SQLite with the embedded stream, and on PostgreSQL with Kafka.
"""

import json
import re
import signal
import zipfile

import pytest
from playwright.sync_api import expect

from api import WRITER, Api, eventually, settings
from fleet import Fleet

pytestmark = pytest.mark.engines("sqlite", "postgres")

USERS = """
entities: {user: {table: users}, post: {table: posts}}
tables: {users: {mark: gone}, posts: {mark: gone}}
links: [{from: posts(user_id), to: users}, {from: likes(post_id), to: posts}]
"""
TABLES = [
    "CREATE TABLE users (id INT PRIMARY KEY, email TEXT UNIQUE, avatar TEXT, gone INT NOT NULL)",
    "CREATE TABLE posts (id INT PRIMARY KEY, user_id INT, gone INT NOT NULL)",
    "CREATE TABLE likes (id INT PRIMARY KEY, post_id INT, made DATE)",
    "INSERT INTO users VALUES (1, 'ann@example.com', 'ann.png', 0), (2, 'bo@example.com', NULL, 0)",
    "INSERT INTO posts VALUES (10, 1, 0), (20, 2, 0)",
    "INSERT INTO likes VALUES (100, 10, NULL), (200, 20, NULL)",
]


class Console:
    """The console of the service `users`, whose agent it starts."""

    def __init__(self, page, users):
        self.page = page
        self.users = users
        self.api = Api(users.sexton)
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.toast = page.locator(".toast")
        page.clock.install()
        # The tests skip ahead in time, which must not make a slow read look like one that hangs.
        page.add_init_script("AbortSignal.timeout = () => new AbortController().signal")
        page.goto(f"{self.api.url}/#token={WRITER}")
        self.shows("Overview")

    def visit(self, address):
        self.page.goto(f"{self.api.url}/#{address}")

    def shows(self, pattern):
        expect(self.main).to_contain_text(re.compile(pattern))

    def refresh(self):
        self.page.clock.fast_forward(6000)

    def comes_to_show(self, pattern):
        """Without waiting for the page's own refreshes."""
        eventually(lambda: re.search(pattern, self.main.text_content()) or self.refresh())

    def click(self, name, within=None):
        (within or self.main).get_by_role("button", name=name, exact=True).click()

    def confirm(self, verb, reason="a reason"):
        self.dialog.get_by_role("textbox").fill(reason)
        self.click(verb, self.dialog)

    def act(self, verb, reason="a reason"):
        self.click(verb)
        self.confirm(verb, reason)

    def is_refused(self, text):
        expect(self.dialog.get_by_role("alert")).to_contain_text(text)
        self.click("Close", self.dialog)

    def preview(self, query):
        self.visit(f"erase?{query}")
        expect(self.main).to_contain_text("A preview only reads")
        self.click("Preview")

    def audited(self, **query):
        entries = self.api.get("/v1/audit", **query).expect(200).json["entries"]
        return [each["reason"] for each in entries]

    def rows(self, card):
        return self.main.locator(f"section[data-key='{card}'] tbody tr")


@pytest.fixture
def fleet(build, tmp_path, server, engine, request):
    kafka = request.getfixturevalue("kafka") if engine.startswith("postgres") else None
    with Fleet(build / "sexton", tmp_path, server, kafka) as services:
        yield services


def add_users(fleet, more="", *statements):
    return fleet.add("users", USERS + more + "\n" + settings(), [*TABLES, *statements])


def add_billing(fleet):
    config = "links: [{from: bills(user_id), entity: user, on_delete: redact, set: {name: null}}]"
    statements = [
        "CREATE TABLE bills (id INT PRIMARY KEY, user_id INT, name TEXT)",
        "INSERT INTO bills VALUES (1, 1, 'Ann'), (2, 1, 'Ann')",
    ]
    return fleet.add("billing", config, statements)


def test_a_pause_is_on_every_page_and_a_page_says_how_old_it_is(page, fleet):
    console = Console(page, add_users(fleet))
    console.click("Pause")
    console.users.run("pause", "--operator", "ann", "--reason", "incident 1")
    console.confirm("Pause", "incident 2")
    expect(console.toast).to_contain_text("paused already")
    assert console.audited(action="paused") == ["incident 1", "incident 2"]

    console.preview("entity=user&id=1")
    console.shows(r"Paused by ann since \d{4}-.*incident 1; also by support: incident 2")
    console.click("Erase")
    expect(console.dialog).to_contain_text("The agent does nothing about this until")
    console.confirm("Erase")
    console.shows("pending.*The application can still see it")

    console.click("Resume")
    console.users.run("pause", "--reason", "incident 3")
    console.confirm("Resume", "all clear")
    console.is_refused("the pause has changed since you saw it")
    assert console.api.get("/v1/pause").json["paused"]
    assert console.audited(action="refused") == ["all clear"]

    console.visit("deletions")
    search = console.main.get_by_label("Search")
    search.fill("half a wo")
    console.users.run("resume")
    console.users.run("erase", "user", 2, "--reason", "meanwhile")
    console.comes_to_show("^(?!.*Paused).*meanwhile")
    expect(search).to_be_focused()
    expect(search).to_have_value("half a wo")

    console.api.process.send_signal(signal.SIGSTOP)
    try:
        console.comes_to_show(r"This page is \d+\w.* old")
    finally:
        console.api.process.send_signal(signal.SIGCONT)
    console.comes_to_show("^(?!This page is)")


def test_an_orphan_task_that_has_changed_is_not_approved(page, fleet):
    orphans = "INSERT INTO likes VALUES (1, 99, NULL), (2, 99, NULL), (3, 99, NULL)"
    console = Console(page, add_users(fleet, "orphans: {observe: 0s}", orphans))
    console.comes_to_show("Orphans found and not cleaned: 3")
    console.main.get_by_role("link", name="not cleaned: 3").click()
    console.click("Approve")
    console.dialog.get_by_role("checkbox").check()
    console.users.run("orphans", "reject", 1)
    console.confirm("Approve")
    console.is_refused("orphan task 1 has changed")
    console.shows("rejected")
    assert console.users.ids("likes", "post_id = 99") == [1, 2, 3]

    console.act("Approve")
    expect(console.dialog.get_by_role("alert")).to_contain_text("approve with “Approve even")
    console.dialog.get_by_role("checkbox").check()
    console.confirm("Approve")
    console.comes_to_show("done.*likes: 3 deleted")
    assert console.api.get("/v1/status").json["alerts"] == []

    console.users.db.execute("DELETE FROM posts WHERE id = 20")
    console.click("Scan now")
    console.comes_to_show("Task 2: delete 1 row")


def test_erasing_and_restoring_say_what_is_so(page, fleet):
    console = Console(page, add_users(fleet))
    console.visit("entity?entity=user&id=99")
    console.shows("not found.*No row has this ID")
    console.preview("entity=user&id=99")
    console.shows("with “Allow IDs or values that have no row”")

    console.preview("entity=user&id=1&purge=on")
    console.click("Erase")
    console.confirm("Erase", " ")
    expect(console.dialog.locator("input:invalid")).to_have_count(1)
    console.users.run("erase", "user", 1, "--reason", "by mistake")
    console.users.run("restore", "user", 1)
    console.confirm("Erase")
    console.is_refused("user 1 has changed")
    assert console.api.state(1) == "restored"

    console.users.run("erase", "post", 10)
    console.preview("entity=user&id=1")
    held_back = []
    page.route("**/v1/deletions", lambda route: held_back.append(route))
    console.act("Erase", "for good")
    expect(console.dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(console.dialog).to_contain_text("Working")
    eventually(lambda: held_back or page.evaluate("null"))  # handlers run only within a call
    held_back[0].continue_()
    expect(console.toast).to_contain_text("1 deletion is recorded")
    console.rows("All its deletions").filter(has_text="by mistake").get_by_role("link").click()
    console.shows("not the deletion that decides its state.*by mistake.*restored")

    console.preview("entity=user&id=1")
    console.shows("pending already, and keeps its grace period.*would change nothing")

    eventually(lambda: console.api.get("/v1/entity", entity="post", id=10).json["goes_with"])
    console.visit("entity?entity=post&id=10")
    console.act("Restore")
    expect(console.dialog).to_contain_text("post 10 is not back")
    expect(console.dialog).to_contain_text("still goes with user 1")
    assert console.users.ids("posts", "gone = 1") == [10]


def test_holds_stand_side_by_side_in_every_service(page, fleet):
    users, billing = add_users(fleet), add_billing(fleet)
    fleet.settle()
    console = Console(page, users)

    def cases_in_billing():
        billing.run("agent", "--once")
        return sorted(each["reason"] for each in billing.run("hold", "list").json["holds"])

    console.visit("entity?entity=user&id=1")
    console.click("Place hold")
    users.run("hold", "add", "user", 1, "--operator", "legal", "--reason", "case A")
    console.confirm("Place hold", "case B")
    expect(console.toast).to_contain_text("yet to be confirmed by billing")
    console.shows("case Alegal.*case Bsupport")
    eventually(lambda: cases_in_billing() == ["case A", "case B"])

    case_b = console.rows("Legal holds").filter(has_text="case B")
    console.click("Release", case_b)
    expect(console.dialog).to_contain_text("It stays protected")
    users.run("hold", "add", "user", 1, "--reason", "case C")
    console.confirm("Release")
    console.is_refused("a hold on it, has changed")
    console.shows("case C")
    console.click("Release", case_b)
    console.confirm("Release")
    expect(console.toast).to_contain_text("2 other holds stand")
    eventually(lambda: cases_in_billing() == ["case A", "case C"])
    console.preview("entity=user&id=1")
    console.shows(r"cannot be erased: a legal hold on user 1 \(case A; case C\)")


def test_from_an_address_to_an_export_and_a_whole_receipt(page, fleet):
    more = "targets: [{name: avatars, entity: user, folder: uploads/, keys: ['{avatar}']}]"
    users = fleet.add("users", USERS + more + "\n" + settings(), TABLES, installs=False)
    archive = "posts: {mark: gone, archive: {dir: archive/, on_erase: keep}}"
    users.edit("posts: {mark: gone}", archive)
    (users.sexton.folder / "uploads").mkdir()
    (users.sexton.folder / "uploads/ann.png").touch()
    users.run("install")
    billing = add_billing(fleet)
    fleet.settle()
    billing.start_agent(quietly=True)
    console = Console(page, users)

    console.visit("deletions")
    console.main.get_by_label("ID or value").fill("ann@example.com")
    console.main.get_by_label("Column").fill("email")
    console.click("Look up")
    expect(page.get_by_role("heading", level=1)).to_have_text("user 1")
    assert "example" not in page.url
    with page.expect_download() as export:
        console.act("Export")
    with zipfile.ZipFile(export.value.path()) as files:
        assert any(b"ann@example.com" in files.read(name) for name in files.namelist())
    expect(console.dialog).to_contain_text(re.compile("Service billing has data.*Target avatars"))
    console.click("Close", console.dialog)

    console.preview("entity=user&id=1&purge=on")
    console.shows("It also goes from billing.*avatars: the rows' files are deleted")
    console.act("Erase")
    console.comes_to_show("Receipt.*It may still be in an archive")
    expect(console.main).not_to_contain_text("Nothing is left")
    expect(console.rows("Receipt").filter(has_text="bills")).to_have_text("billingbills002")
    expect(console.rows("Receipt").filter(has_text="avatars")).to_contain_text("1 deleted")
    console.shows('its files in target "avatars", at the purge and not since')
    with page.expect_download() as saved:
        console.click("Save")
    receipt = json.loads(saved.value.path().read_text())
    assert receipt["services"]["billing"]["tables"]["bills"]["redacted"] == 2

    users.run("guards", "off")
    users.db.execute("INSERT INTO likes VALUES (101, 10, NULL)")
    console.click("Search again")
    console.shows("rows of likes still belong to it.*billingbills")
    console.visit("drift")
    console.shows("The guards are off")
    page.go_back()

    users.run("guards", "on")
    billing.run("guards", "off")
    billing.db.execute("UPDATE bills SET name = 'Ann again'")
    console.main.get_by_role("link", name="Erase again").click()
    console.click("Preview")
    console.act("Erase")
    eventually(lambda: billing.ids("bills", "name IS NULL") == [1, 2])


def test_a_list_of_addresses_is_erased_and_its_rows_are_kept(page, fleet):
    users = add_users(fleet, "", "ALTER TABLE users ADD password_hash TEXT")
    users.edit("user: {table: users}", "user: {table: users, redact: {email: null}}")
    users.run("install")
    users.db.execute("INSERT INTO sexton_request (entity_type, entity_id) VALUES ('user', 'x')")
    console = Console(page, users)
    console.comes_to_show("Requests that were set aside.*user x")

    console.visit("entity?entity=user&id=1")
    console.act("Export")
    expect(console.dialog).to_contain_text("users(password_hash) looks secret")
    console.click("Close", console.dialog)

    console.visit("erase?purge=on")
    console.main.get_by_label("one on each line").fill("cy@example.com\n\nann@example.com\n")
    console.main.get_by_label("Their column").fill("email")
    console.main.get_by_label("have no row").check()
    console.click("Preview")
    console.shows("Found by emailuser 1.*passed overvalue 1.*row staysThe purge overwrites email")
    console.act("Erase")
    expect(page.get_by_role("heading", level=1)).to_have_text("user 1")
    console.comes_to_show("Only what is kept is left.*1 row of users, redacted")
    assert users.ids("users", "email IS NULL") == [1]


def test_a_policy_says_what_it_redacts_and_what_another_keeps(page, fleet):
    policies = """retention:
  - {name: short, table: likes, time: made, older_than: 1d, every: 1h}
  - {name: long, table: likes, time: made, older_than: 9000d, where: id = 100}
  - {name: ips, table: likes, time: made, older_than: 1d, every: 1h, set: {ip: null}}
"""
    rows = ["ALTER TABLE likes ADD ip TEXT", "UPDATE likes SET made = '2020-01-01', ip = 'a'"]
    console = Console(page, add_users(fleet, policies, *rows))
    console.visit("retention")
    console.comes_to_show(
        'policy "long" keeps 1 row of likes.*likes: 1 deleted'
        ".*Redacts ip in rows of likes older than 1d by made.*likes: [12] redacted"
    )


def test_a_policy_that_is_blocked_late_or_broken_says_why(page, fleet):
    policy = "retention: [{name: old, table: likes, time: made, older_than: 1d, every: 1s}]"
    users = add_users(fleet, policy, "UPDATE likes SET made = '2020-01-01'")
    users.run("hold", "add", "user", 1, "--reason", "case A")
    console = Console(page, users)
    console.visit("retention")
    console.comes_to_show(r"late.*oldest overdue row: \d+d.*1 row of likes blocked: .*case A")

    users.db.execute("ALTER TABLE likes RENAME COLUMN made TO created")
    console.comes_to_show("failed.*It cannot run.*made.*Took[^a-z]*failed")
    expect(console.main.locator(".badge.good")).to_have_count(0)

    users.db.execute("ALTER TABLE likes RENAME COLUMN post_id TO post")
    console.visit("overview")
    console.main.get_by_role("link", name="has drifted").click()
    console.shows("Drift.*This needs a person.*post_id")


def test_a_refused_replay_is_audited(page, fleet):
    users = add_users(fleet)
    fleet.settle()
    fleet.send(b"not JSON")
    console = Console(page, users)
    console.comes_to_show("1 alert")
    console.main.get_by_role("link", name="the dead letters").click()
    console.act("Replay", "it may work now")
    expect(console.dialog).to_contain_text("It still cannot be used")
    assert console.audited(action="refused") == ["it may work now"]


def test_lists_are_filtered_and_paged_and_fit_a_phone(page, fleet):
    rows = ", ".join(f"('{tenant}', {n})" for tenant in "AB" for n in range(1, 61))
    statements = [
        "CREATE TABLE users (org TEXT, id INT, PRIMARY KEY (org, id))",
        f"INSERT INTO users VALUES {rows}",
    ]
    config = "entities: {user: {table: users, tenant: org}}\n" + settings()
    users = fleet.add("users", config, statements)
    users.run("erase", "user", *range(1, 61), "--tenant", "A", "--reason", "Spam wave")
    users.run("erase", "user", 7, "--tenant", "B", "--reason", "asked")
    page.set_viewport_size({"width": 390, "height": 800})
    console = Console(page, users)

    for address, card in (("deletions", "Tombstones"), ("audit", "Entries")):
        console.visit(address)
        expect(console.rows(card).first).to_contain_text("user 7 of tenant B")
        console.main.get_by_label("Search").fill("spam")
        console.click("Filter")
        expect(console.rows(card).first).to_contain_text("user 60 of tenant A")
        console.main.get_by_role("link", name="Earlier").click()
        expect(console.rows(card)).to_have_count(10)
        console.main.get_by_role("link", name="Later").click()
        expect(console.rows(card)).to_have_count(50)
        expect(console.main.get_by_role("link", name="Later")).to_have_count(0)
        cells = [each.bounding_box() for each in console.rows(card).first.locator("td").all()[:2]]
        assert cells[0]["x"] == cells[1]["x"]
        assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.evaluate("scrollTo(0, 2000)")
    before = console.main.locator("footer").text_content()
    eventually(lambda: console.main.locator("footer").text_content() != before or console.refresh())
    assert page.evaluate("scrollY") == 2000

    console.visit("deletions?id=7&tenant=B")
    expect(console.rows("Tombstones")).to_have_count(1)
    console.rows("Tombstones").get_by_role("link").click()
    console.act("Restore")
    expect(console.toast).to_contain_text("Restored user 7 of tenant B")
    console.main.get_by_role("link", name="Audit log").click()
    expect(console.rows("Entries").first).to_contain_text("user 7 of tenant B")
    expect(console.rows("Entries").filter(has_text="tenant A")).to_have_count(0)
    assert console.api.get("/v1/entity", entity="user", id=7, tenant="A").json["state"] == "pending"
