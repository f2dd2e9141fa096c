"""The console, in headless Chromium."""

import re
import signal

import pytest
from playwright.sync_api import expect

from api import READER, WRITER, Api, eventually, settings
from program import finish
from watching import Output

pytestmark = pytest.mark.engines("sqlite")

HOSTILE = "<img src=x onerror=alert(1)>\"'&#/?%41"


@pytest.fixture
def users(fleet):
    config = "entities: {user: {table: users}}\ntables: {users: {mark: gone}}\n" + settings()
    service = fleet.add("users", config, ["CREATE TABLE users (id TEXT PRIMARY KEY, gone INT)"])
    service.db.execute("INSERT INTO users VALUES (%s, 0), ('plain', 0)", [HOSTILE])
    return service


def press(page, role, name):
    """Reaches it with Tab alone, and presses Enter."""
    target = page.get_by_role(role, name=name, exact=True).last
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("each => each === document.activeElement"):
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def test_erase_and_restore_by_keyboard_with_hostile_text(page, users, fleet):
    api = Api(users.sexton)
    main = page.get_by_role("main")
    assert "default-src 'none'" in page.goto(api.url).headers["content-security-policy"]
    for token in ("a-wrong-token", WRITER):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(token + "\n")
        expect(main).to_contain_text("Overview" if token == WRITER else "not a token")

    press(page, "link", "Erase")
    expect(page.get_by_role("heading", name="Erase", exact=True)).to_be_focused()
    for _ in ("entity", "tenant", "IDs"):
        page.keyboard.press("Tab")
    page.keyboard.type(HOSTILE)
    press(page, "button", "Preview")
    expect(main.get_by_role("row", name="users 1")).to_be_visible()
    press(page, "button", "Erase")
    page.keyboard.type(f"{HOSTILE}\u202egnp.exe")
    assert api.state(HOSTILE) == "active"
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"user {HOSTILE}")
    expect(main).to_contain_text(f"{HOSTILE}\\u202egnp.exe")
    eventually(lambda: users.ids("users", "gone = 1") == [HOSTILE])

    fleet.send(HOSTILE.encode())
    eventually(lambda: api.get("/v1/status").json["dead_letters"])
    for name in ("Overview", "Dead letters", "Audit log", "Deletions"):
        press(page, "link", name)
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        expect(main).to_contain_text(HOSTILE)
        expect(main.locator("img")).to_have_count(0)

    press(page, "link", f"user {HOSTILE}")
    press(page, "button", "Restore")
    page.keyboard.press("Escape")
    assert api.state(HOSTILE) == "pending"
    press(page, "button", "Restore")
    page.keyboard.press("Enter")
    expect(main.locator(".timeline li").last).to_contain_text("restored")
    assert users.ids("users", "gone = 1") == []


def test_an_edit_withdraws_the_preview_and_a_reader_changes_nothing(page, users):
    page.goto(f"{Api(users.sexton).url}/#token={READER}")
    expect(page.get_by_role("button", name="Pause")).to_be_disabled()
    assert READER not in page.url
    page.get_by_role("link", name="Erase").click()
    page.get_by_label("one on each line").fill("plain")
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("button", name="Erase")).to_be_disabled()
    page.get_by_label("one on each line").fill("nobody")
    expect(page.get_by_role("button", name="Erase")).to_have_count(0)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert")).to_contain_text("there is no user nobody")


def test_every_page_of_the_demo(page, sexton):
    demo = sexton.start("demo", "--serve", env={"TMPDIR": str(sexton.folder)})
    page.goto(Output(demo.stdout.fileno()).expect(r"http://\S+(?=\n)"))
    main = page.get_by_role("main")

    def visit(name, text):
        page.get_by_role("navigation").get_by_role("link", name=name).click()
        expect(main).to_contain_text(re.compile(text))

    def agree(verb):
        main.get_by_role("button", name=verb).click()
        page.get_by_role("dialog").get_by_label("Reason").fill("a trial")
        page.get_by_role("dialog").get_by_role("button", name=verb).click()

    expect(main.get_by_role("img", name=re.compile("Since 1d ago: peak"))).to_have_count(12)
    visit("Retention", r"older than 30d.*complete")
    visit("Graph", "billing")
    main.get_by_role("img", name="posts").focus()
    expect(main.get_by_role("img", name="sessions")).to_have_class(re.compile("dim"))
    expect(main.get_by_role("img", name="likes")).not_to_have_class(re.compile("dim"))
    visit("Holds", "case 117")
    visit("Drift", "Nothing has drifted")
    visit("Deletions", "erasure request 2291")
    main.get_by_role("link", name="user 7").click()
    expect(main).to_contain_text(
        re.compile("billingpurged.*invoices 2 redacted.*Only what is kept")
    )
    visit("Deletions", "Find an entity")
    main.get_by_label("ID or value").fill("user120@example.com")
    main.get_by_label("Column").fill("email")
    page.keyboard.press("Enter")
    expect(main).to_contain_text(re.compile("user 120.*case 117"))
    visit("Orphans", "delete 23 rows")
    agree("Approve")
    visit("Dead letters", "EntityDeleted")
    agree("Discard")
    expect(main).to_contain_text("There are no dead letters")
    visit("Audit log", "discarded.*tickets: 1 nullified")
    visit("Overview", r"grace period, at [\d-]+ [\d:]+ UTC")
    agree("Pause")
    expect(main).to_contain_text("Nothing is deleted until")

    page.close()  # or a request that is under way would fail
    demo.send_signal(signal.SIGINT)
    finish(demo).expect(0)
    assert list(sexton.folder.iterdir()) == []
