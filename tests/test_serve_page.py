"""The editor, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import cpsparql
from tests import servers
from tests.support import EX, EXAMPLES, PREFIXES, need

GIORGIO = (EXAMPLES / "giorgio.prefs").read_text()
COUNTRIES = "let country = dbo:country\nprefer country: dbr:United_Kingdom > dbr:France\n"
expect.set_options(timeout=30_000)


class Editor:
    def __init__(self, page):
        self.page, self.text = page, page.locator("#text")
        self.labels, self.scores = page.locator(".row .label"), page.locator(".row .score")

    def press(self, name, sentence=None):
        place = self.page if sentence is None else self.page.locator(".sentence").nth(sentence)
        place.get_by_role("button", name=name, exact=True).click()

    def choose(self, *labels):
        for label in labels:
            exactly = self.page.get_by_text(label, exact=True)
            option = self.page.locator("#options[aria-busy=false] li").filter(has=exactly)
            option.or_(self.page.locator("#actions").get_by_role("button", name=label, exact=True)).first.click()

    def enter(self, text):
        self.page.fill("#find", text)
        self.page.keyboard.press("Enter")

    def do(self, name, *labels, sentence=None, typed=None):
        """Press a button, answer its questions, and wait for the text to change."""
        before = self.text.input_value()
        self.press(name, sentence)
        self.choose(*labels)
        if typed:
            self.enter(typed)
        expect(self.text).not_to_have_value(before)
        self.settle()

    def settle(self):
        expect(self.page.locator("#form[aria-busy=false], #results[aria-busy=false]")).to_have_count(2)

    def write(self, text):
        self.page.click("#text-tab")
        self.text.fill(text)
        self.settle()

    def download(self, label):
        self.press("Download")
        with self.page.expect_download() as download:
            self.choose(label)
        return download.value


@pytest.fixture(scope="module")
def browser():
    need(servers.program("chromium"), "Chromium on the PATH")
    with servers.chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, served):
    """Each visit is another person's. No script may fail, and no other host be asked."""
    contexts, faults = [], []

    def visit(url=served.url, **options):
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        page.on("request", lambda request: "://127.0.0.1:" not in request.url and faults.append(request.url))
        page.goto(url)
        (editor := Editor(page)).settle()
        return editor

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def test_the_thesis_theory_is_built_through_the_form(visit):
    editor = visit()
    editor.do("New")
    editor.do("Choose a kind of item", "Book")
    editor.do("+ Only those with…", "numberOfPages", "more than…", typed="300")
    crime, memoir, france, britain = "Crime fiction", "Autobiographical novel", "France", "United Kingdom"
    statements = [
        ("country", france, britain, None, None),
        ("literaryGenre", crime, memoir, ("country", france), None),
        ("subsequentWork", "None is better than any", None, ("country", france), "literaryGenre"),
        ("subsequentWork", "yes", None, ("country", britain), None),
        ("literaryGenre", memoir, crime, ("country", britain), "subsequentWork"),
        ("filmVersion", "Any is better than none", None, ("subsequentWork", "yes"), None),
        ("filmVersion", "no", None, ("subsequentWork", "no"), None),
    ]
    for n, (variable, best, worse, given, irrespective) in enumerate(statements):
        editor.do("Add a preference", variable, best)
        for name, answers in {
            "+ over": [worse],
            "+ given": given or [None],
            "+ irrespective of": [irrespective],
        }.items():
            if answers[0]:
                editor.do(name, *answers, sentence=n)
    for old, new in {"literaryGenre": "genre", "subsequentWork": "sequel", "filmVersion": "film"}.items():
        editor.do(f"Rename {old}", typed=new)
    built, written = cpsparql.parse(editor.text.input_value()), cpsparql.parse(GIORGIO)
    assert (built.variables, built.statements) == (written.variables, written.statements)

    editor.page.check("#closed")
    ranking = cpsparql.connect(EXAMPLES / "books.ttl").rank(written, closed=True)
    expect(editor.scores).to_have_text([str(row.score) for row in ranking])
    expect(editor.labels).to_have_text([row.label for row in ranking])
    scores = dict(zip(editor.labels.all_inner_texts(), editor.scores.all_inner_texts(), strict=True))
    table_8_1 = [
        "An Uncertain Place",
        "Requiem for a Fish",
        "Blood Red Rivers",
        "Tropic of Capricorn",
        "Have Mercy on Us All",
    ]
    assert [scores[title] for title in table_8_1] == ["15", "15", "15", "13", "9"]
    expect(editor.page.locator(".band.tied").first.locator(".label")).to_have_text(sorted(table_8_1[:3]))


def test_a_clash_is_explained_and_drawn(visit):
    editor = visit()
    page = editor.page
    editor.do("+ given", "sequel", "yes", sentence=0)
    expect(page.locator("#problem")).to_contain_text("sequel and country each outweigh the other")
    expect(page.locator("#problem")).to_contain_text("take sequel out of the condition on country")
    expect(page.locator(".node.clashing text")).to_have_text(["country", "sequel"])
    expect(page.locator("path.clashing")).to_have_count(2)
    expect(page.locator(".sentence.faulty")).to_have_count(2)
    expect(page.locator("#ranking")).to_be_hidden()
    editor.do("Undo")
    expect(page.locator("#problem")).to_be_hidden()
    expect(editor.labels.first).to_have_text("An Uncertain Place")


def test_two_results_are_explained(visit):
    page = visit().page
    page.get_by_label("Explain Tropic of Capricorn").check()
    expect(page.locator("#explanation")).to_contain_text("Tropic of Capricorn has score 33")
    page.get_by_label("Explain Blood Red Rivers").check()
    expect(page.locator(".verdict")).to_contain_text("Entailed: Blood Red Rivers is better than Tropic of Capricorn")
    expect(page.locator("#explanation .differs > *")).to_have_text(["genre", "Crime fiction", "Autobiographical novel"])


def test_files_go_in_and_come_out(visit, tmp_path):
    editor = visit()
    with editor.page.expect_file_chooser() as chooser:
        editor.press("Open")
    (tmp_path / "mine.prefs").write_bytes(("\ufeff# Côte\n" + COUNTRIES).replace("\n", "\r\n").encode())
    chooser.value.set_files(tmp_path / "mine.prefs")
    expect(editor.page.locator(".sentence .chip")).to_have_text(["United Kingdom", "France"])
    download = editor.download("Text")
    assert (download.suggested_filename, download.path().read_text()) == ("theory.prefs", "# Côte\n" + COUNTRIES)

    editor.page.set_input_files("#file", EXAMPLES / "giorgio.ttl")
    expect(editor.page.locator(".sentence")).to_have_count(7)
    turtle = editor.download("Turtle, in the lite ontology").path().read_text()
    assert set(cpsparql.parse(turtle, "ttl").statements) == set(cpsparql.load(EXAMPLES / "giorgio.ttl").statements)

    for name, content, words in (("a.ttl", b"\nnot Turtle", "a.ttl, line 2"), ("b.prefs", b"\xff", "not UTF-8")):
        editor.page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})
        expect(editor.page.locator("#toast")).to_contain_text(words)
    expect(editor.page.locator(".sentence")).to_have_count(7)


def test_other_forms_are_viewed_and_copied(visit):
    editor = visit()
    for label, form in {"The SPARQL query": "query", "The full ontology": "full"}.items():
        editor.press("SPARQL & ontology")
        editor.choose(label)
        editor.press("Copy")
        expect(editor.page.locator("#copied")).to_have_text("Copied.")
        assert editor.page.evaluate("navigator.clipboard.readText()") == cpsparql.emit(cpsparql.parse(GIORGIO), form)
        editor.page.keyboard.press("Escape")


def test_errors_are_marked_and_a_reload_loses_nothing(visit):
    editor, broken = visit(), "# 😀😀\nlet c = dbo:country\nprefer c dbr:France"
    editor.write(broken)
    editor.page.reload()
    expect(editor.page.locator("#unreadable")).to_be_visible()
    editor.press("Show line 3")
    expect(editor.text).to_have_value(broken)
    expect(editor.page.locator("#marks mark")).to_have_text("dbr:France")
    assert editor.text.evaluate("(area) => area.value.slice(area.selectionStart, area.selectionEnd)") == "dbr:France"
    editor.do("Undo")
    expect(editor.text).to_have_value(GIORGIO)


def test_a_link_shares_a_theory(visit, served):
    editor, text = visit(), "# 100% & more + ü\n" + COUNTRIES
    editor.write(text)
    editor.page.check("#closed")
    editor.press("Share")
    friend = visit(editor.page.input_value("#viewed"))
    expect(friend.text).to_have_value(text)
    expect(friend.page.locator("#closed")).to_be_checked()
    friend.do("Remove preference 1")
    friend.page.reload()
    expect(friend.text).to_have_value(re.compile(r"dbo:country\n$"))
    expect(visit(served.url + "#v=2&theory=x").page.locator("#toast")).to_contain_text("another version")


def test_the_keyboard_is_enough(visit):
    editor = visit()
    page, keys = editor.page, editor.page.keyboard

    def tab_to(name):
        for _ in range(30):
            keys.press("Tab")
            if page.evaluate("document.activeElement.textContent") == name:
                return keys.press("Enter")
        pytest.fail(f"Tab does not reach {name}")

    tab_to("New")
    expect(page.locator(".sentence")).to_have_count(0)
    tab_to("Add a preference")
    keys.type("genre\n")
    expect(page.locator("#picker-title")).to_contain_text("Which literaryGenre")
    keys.type("crime")
    expect(page.locator("#options li").first).to_have_text(re.compile(r"Crime fiction.*\d+ items"))
    keys.press("Enter")
    expect(editor.text).to_have_value(re.compile("prefer literaryGenre: dbr:Crime_fiction\n"))
    expect(page.get_by_role("button", name="Add a preference")).to_be_focused()
    keys.press("Control+z")
    expect(editor.text).to_have_value("")


def test_the_other_controls(visit):
    editor = visit()
    editor.write(COUNTRIES)
    editor.page.click("#form-tab")
    editor.do("France", "Move up")
    editor.do("United Kingdom", "Add one beside it", "anything else")
    editor.do("Add a preference", "numberOfPages", "around…", typed="300")
    editor.do("+ given", "country", "France", sentence=1)
    editor.do("is", sentence=1)
    editor.do("France", "Or another", "no value", sentence=1)
    editor.do("+ irrespective of", "everything else", sentence=0)
    editor.do("+ What matters most", "country", "numberOfPages")
    editor.do("+ Break ties", "releaseDate")
    editor.do("the latest")
    editor.page.fill("#where", "?item a dbo:Book")
    editor.page.keyboard.press("Enter")
    expect(editor.text).to_have_value(
        "rank ?item where { ?item a dbo:Book }\n\nlet country = dbo:country\nlet numberOfPages = dbo:numberOfPages\n"
        "prefer country: dbr:France > {dbr:United_Kingdom, others} irrespective of all\n"
        "given country not in {dbr:France, missing} prefer numberOfPages: around 300\n\n"
        "priority country > numberOfPages\n\nthen by lowest dbo:releaseDate\n"
    )
    editor.press("Show more")
    expect(editor.labels.nth(10)).to_be_visible()


def test_a_late_answer_does_not_replace_a_newer_one(visit):
    editor, held = visit(), []
    editor.page.click("#text-tab")
    editor.page.route("**/api/rank", lambda route: held.append(route), times=1)
    editor.text.fill(COUNTRIES)
    while not held:
        editor.page.wait_for_timeout(20)
    editor.page.evaluate("""() => {
      window.seen = [];
      const note = () => seen.push(rows.querySelector(".facts").textContent);
      new MutationObserver(note).observe(rows, { childList: true });
    }""")
    editor.text.fill(COUNTRIES.replace("United_Kingdom > dbr:France", "France"))
    held[0].continue_()
    editor.settle()
    assert editor.page.evaluate("seen") == ["country France"]


def test_a_phone_needs_no_scrolling_sideways(visit):
    page = visit(viewport={"width": 340, "height": 700}).page
    for box in page.locator(".row input").all()[:2]:
        box.check()
    expect(page.locator("#explanation table")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_data_stays_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)></b>"
    facts = f'<javascript:alert(1)> ex:p ex:v ; rdfs:label "{markup}" . ex:v rdfs:label "{markup}" . ex:b ex:p ex:w .'
    (tmp_path / "data.ttl").write_text(EX + PREFIXES + facts)
    (tmp_path / "start.prefs").write_text(EX + "let p = ex:p prefer p: ex:v > ex:w")
    with servers.serving(tmp_path, tmp_path / "start.prefs", "--data", tmp_path / "data.ttl") as server:
        editor = visit(server.url)
        expect(editor.labels).to_have_text([markup, "b"])
        assert editor.page.eval_on_selector_all(".row a", "(links) => links.map((a) => a.href)") == [
            "http://example.org/b"
        ]
        editor.page.locator(".row input").first.check()
        expect(editor.page.locator(".verdict")).to_contain_text(markup)
        editor.press("Choose a kind of item")
        expect(editor.page.locator("#picker-note")).to_contain_text("gives no item a kind")
        editor.page.keyboard.press("Escape")
        editor.press("Add a preference")
        editor.choose("p")
        expect(editor.page.locator("#options")).to_contain_text(markup)
        expect(editor.page.locator("main img, dialog img")).to_have_count(0)


UNCLOSED = "?item a dbo:Book ; dbo:numberOfPages ?n FILTER(?n > 500"


def test_a_pattern_that_is_not_applied_is_marked(visit):
    editor = visit()
    page, box, error = editor.page, editor.page.locator("#where"), editor.page.locator("#where-error")
    box.fill(UNCLOSED)
    page.reload()
    expect(box).to_have_value(UNCLOSED)
    expect(error).to_contain_text("not applied yet")
    box.press("Enter")
    expect(error).to_contain_text("never closed")
    editor.do("Remove preference 7")
    expect(error).to_contain_text("never closed")
    expect(page.locator("#ranking")).to_have_css("opacity", "0.45")
    box.fill(UNCLOSED + ")")
    box.press("Enter")
    expect(editor.text).to_have_value(re.compile(r"FILTER\(\?n > 500\)"))
    expect(page.locator("#ranking")).to_have_css("opacity", "1")
    for give_up in (lambda: editor.press("Discard"), lambda: editor.write(editor.text.input_value() + "# more")):
        box.fill(UNCLOSED)
        box.press("Enter")
        expect(error).to_be_visible()
        give_up()
        expect(box).to_have_value(UNCLOSED + ")")
        expect(error).to_be_empty()


def test_per_is_shown_and_goes_only_when_it_is_removed(visit):
    editor, authors = visit(), (EXAMPLES / "authors.prefs").read_text()
    page, box = editor.page, editor.page.locator("#where")
    editor.write(authors)
    page.click("#form-tab")
    box.fill("")
    box.blur()
    expect(page.locator("#where-error")).to_contain_text("per ?author needs a pattern")
    box.fill("?book dbo:author ?author")
    expect(page.locator("#where-error")).to_be_hidden()
    editor.do("Choose a kind of item", "Book")
    expect(editor.text).to_have_value(re.compile(r"per \?author where \{\s+\?book dbo:author \?author \.\s+\?book a"))
    editor.do("Remove per ?author")
    expect(page.locator("#rows h3")).to_have_count(0)
    editor.do("+ A ranking for each…", "?author")
    expect(page.locator("#rows h3").first).to_contain_text("author: ")


def test_a_new_start_wins_and_old_records_open(visit):
    editor = visit()
    page = editor.page

    def start_with(text):
        page.route("**/api/start", lambda route: route.fulfill(json={"title": "books.ttl", "text": text}), times=1)
        page.reload()

    record = {"text": COUNTRIES, "closed": True, "best": False, "history": [GIORGIO, "# earlier"]}
    page.evaluate("(r) => (sessionStorage.clear(), localStorage['cpsparql/1/books.ttl'] = JSON.stringify(r))", record)
    page.reload()
    expect(editor.text).to_have_value(COUNTRIES)
    start_with("# new")
    expect(editor.text).to_have_value("# new")
    editor.do("Undo")
    for text in ("# new", ""):
        start_with(text)
        expect(editor.text).to_have_value(COUNTRIES)
    editor.do("Undo")
    expect(editor.text).to_have_value("# earlier")
    expect(page.locator("#closed")).to_be_checked()


def test_reloading_an_old_tab_leaves_newer_work(visit, served):
    old = visit()
    new = Editor(old.page.context.new_page())
    new.page.goto(served.url)
    new.settle()
    new.write(COUNTRIES)
    old.page.reload()
    expect(old.text).to_have_value(GIORGIO)
    new.page.evaluate("sessionStorage.clear()")
    new.page.reload()
    expect(new.text).to_have_value(COUNTRIES)
    new.do("Undo")
    expect(new.text).to_have_value(GIORGIO)


def test_undo_takes_back_all_of_a_link(visit, served):
    editor = visit(served.url + "#v=1&theory=rank+?x&closed=true&best=true")
    switches = editor.page.locator("#closed:checked, #best:checked")
    expect(switches).to_have_count(2)
    editor.do("Undo")
    expect(switches).to_have_count(0)


def test_from_nothing_to_a_query_without_leaving_the_form(visit):
    editor = visit()
    page = editor.page
    editor.do("New")
    page.fill("#where", "?book a dbo:Book")
    page.keyboard.press("Enter")
    expect(page.locator("#problem")).to_contain_text("do not bind ?item")
    editor.do("Choose a kind of item", "Book")
    expect(page.locator(".band.tied .row")).to_have_count(10)
    expect(page.locator("#footer")).to_contain_text("Add a preference")
    editor.do("Add a preference", "releaseDate", "the latest")
    editor.do("the latest", "the earliest")
    before = editor.text.input_value()
    for answer in ("Cancel", "Add to the theory"):
        assert editor.text.input_value() == before
        editor.press("SPARQL & ontology")
        editor.choose("The SPARQL query")
        editor.press(answer)
    expect(page.locator("#viewed")).to_have_value(re.compile("SELECT"))
    assert page.text_content("#offered") in editor.text.input_value() != before


def test_a_lone_yes_is_completed(visit):
    editor = visit()
    editor.write("let film = has dbo:filmVersion prefer film: yes")
    editor.page.click("#form-tab")
    for chain in ("yes > no", "no > yes"):
        editor.do("yes")
        expect(editor.text).to_have_value(re.compile(f"film: {chain}$"))
