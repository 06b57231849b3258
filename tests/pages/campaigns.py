"""An engine author's pages."""

import socket
import subprocess
import sys
from typing import ClassVar

from selenium.webdriver import Keys
from served import program, serve

from pages.driver import (
    MARKUP,
    PageTest,
    browser,
    click,
    expect,
    fill,
    find,
    find_all,
    log_in,
    press,
    run_script,
    texts,
    value_of,
    wait,
)

# It plays the first legal move, and crashes once a game is under way.
CRASHING_ENGINE = f"""#!{sys.executable}
import sys, chess
for words in map(str.split, sys.stdin):
    if words[:1] == ["uci"]: print("id name Crasher\\nuciok", flush=True)
    if words[:1] == ["isready"]: print("readyok", flush=True)
    if words[:1] == ["position"]:
        moves = words[words.index("moves") + 1:] if "moves" in words else []
        board = chess.Board(" ".join(words[2:8])) if words[1] == "fen" else chess.Board()
        for move in moves: board.push_uci(move)
    if words[:1] == ["go"]:
        print("info depth 1 nodes 1 score cp 0\\ninfo string {MARKUP}", flush=True)
        if len(moves) > 16: sys.exit(1)
        print("bestmove", next(iter(board.legal_moves)), flush=True)
"""


class Campaigns(PageTest):
    git_port: ClassVar[int]

    @classmethod
    def setUpClass(cls) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            cls.git_port = free.getsockname()[1]
        cls.served = cls.enterClassContext(
            serve(program(), "--cores", "1", "--allow-source", f"git://127.0.0.1:{cls.git_port}/")
        )

    def test_an_author_starts_follows_and_stops_a_test(self) -> None:
        self.visit("/campaigns")
        click("New test")
        expect("h1", "Log in")
        log_in(self.served.run("token", "create", "ada", "--role", "author")["token"])
        typed = {"dev": "/bin/sh", "base": "builtin,nodes=200", "name": MARKUP, "notes": MARKUP}
        # Bounds this close keep the test from ending by itself.
        for name, text in (typed | {"other_limit": "nodes=300", "other_bounds": "0,0.01"}).items():
            find(f"[name={name}]").send_keys(text)
        click("Start the test")
        expect("[role=alert]", "only from the command line")
        self.assertEqual(find("[aria-invalid]"), find("[name=dev]"))
        find("[name=dev]").clear()
        find("[name=dev]").send_keys("builtin", Keys.ENTER)
        expect("h1", MARKUP)
        run_script("window.wasNotReloaded = true")
        games = find(".tiles > :nth-child(4) dd").text
        wait(
            lambda: find(".tiles > :nth-child(4) dd").text != games and len(find_all(".chart")) == 2,
            "results",
        )
        self.assert_not_reloaded()
        self.assertEqual((find(".notes").text, find_all("main img, main b")), (MARKUP, []))
        for button, state in [("Pause", "paused"), ("Resume", "running")]:
            click(button)
            expect("h1 .badge", state)
        click("Stop")
        press(Keys.ESCAPE)
        self.assertEqual(find_all(".confirm[open]"), [])
        click("Stop")
        click("Stop for good")
        expect("h1 .badge", "stopped")
        stopped = self.served.run("campaign", "list")["campaigns"][0]
        self.assertIn(stopped["block"].splitlines()[2], find(".copyable").text)
        click("Log out")
        expect(".account", "Log in")

    def test_a_fault_shows_its_transcript_and_its_game(self) -> None:
        engine = self.served.write("crasher", CRASHING_ENGINE)
        engine.chmod(0o755)
        match = self.served.run("match", engine, "builtin", "--depth", "1", "--games", "2", "--cores", "1")
        self.visit(f"/campaigns/{match['id']}")
        find(".fault summary").click()
        expect(".fault pre", MARKUP)
        click("View the game")
        expect(".study", "engine crash")
        press(Keys.HOME, Keys.RIGHT)
        wait(lambda: browser().current_url.endswith("?ply=1"), "the first move")
        self.assertEqual((len(find_all(".pieces use")), find_all("main img, main b")), (32, []))

    def test_a_form_outlasts_its_login_and_starts_one_test(self) -> None:
        self.slow_down(0.3)
        self.log_in_as("eve")
        self.visit("/campaigns/new")
        typed = {"dev": "builtin,nodes=20", "base": "builtin", "name": "kept", "notes": f"{MARKUP}\nZoë"}
        fill(**typed, other_limit="nodes=10", games="1,000")
        browser().delete_all_cookies()
        click("Start the test")
        expect("main", "your form is kept")
        log_in(self.served.run("token", "create", "eva", "--role", "author")["token"])
        twice = "const button = arguments[0]; button.click(); setTimeout(() => button.click(), 100)"
        run_script(twice, find("main button"))
        expect("h1", "kept")
        self.assertEqual(find(".notes").text, typed["notes"])
        started = [
            found for found in self.served.run("campaign", "list")["campaigns"] if found["name"] == "kept"
        ]
        self.assertEqual(len(started), 1)
        self.served.run("campaign", "stop", started[0]["id"])

    def test_a_stranger_finds_a_test_and_is_told_who_may_stop_it(self) -> None:
        sides = ["builtin,name=Alpha", "builtin,name=Beta", "--name", "staged"]
        test = self.served.run("test", *sides, "--nodes", "50", "--then", "nodes=99", "--detach")
        self.served.run("campaign", "pause", test["id"])
        for words in [f"%23{test['id']}", "alpha+test+paused"]:
            self.visit(f"/campaigns?q={words}")
            self.assertEqual(texts(".campaigns .name a"), ["staged"])
        expect(".campaigns", "stage 1 of 2")
        click("staged")
        expect(".actions", "Only local or an admin may pause or stop it")

    def test_a_rerun_at_once_is_a_new_test_that_links_to_its_original(self) -> None:
        self.log_in_as("ria")
        self.visit("/campaigns/new")
        fill(dev="builtin,nodes=20", base="builtin", other_limit="nodes=10", name="я" * 200)
        click("Start the test")
        expect("h1", "я" * 200)
        original = browser().current_url
        click("Stop")
        click("Stop for good")
        expect(".heading", "stopped by ria")
        click("Run again")
        click("As it was")
        expect(".heading", "a rerun of")
        self.served.run("campaign", "stop", browser().current_url.rpartition("/")[2])
        click("#" + original.rpartition("/")[2])
        wait(lambda: browser().current_url == original, "the original")

    def test_a_refused_form_comes_back_on_its_campaigns_page(self) -> None:
        self.log_in_as("rex")
        self.visit("/campaigns/new")
        fill(dev="builtin,nodes=20", base="builtin", other_limit="nodes=10", name="refusals")
        click("Start the test")
        expect("h1", "refusals")
        self.addCleanup(self.served.run, "campaign", "stop", browser().current_url.rpartition("/")[2])
        click("Priority")
        fill(priority="99999")
        click("Set the priority")
        expect(".confirm[open] [role=alert]", "highest priority")
        self.assertEqual(value_of("[name=priority]"), "99999")
        form = find("form[action$=pause]")
        run_script("arguments[0].action = arguments[0].action.replace('pause', 'approve')", form)
        form.submit()
        expect("[role=alert]", "waits for no approval")
        expect("h1", "refusals")

    def test_the_search_and_the_filters_keep_each_other(self) -> None:
        self.served.run("match", "builtin", "builtin", "--nodes", "1", "--games", "2", "--name", "needle")
        self.visit("/campaigns?author=local")
        find("[name=q]").send_keys("needle", Keys.ENTER)
        wait(lambda: "q=needle" in browser().current_url, "the search")
        find("[name=engine]").send_keys("none", Keys.ENTER)
        expect("main", "No campaign matches")
        self.assertEqual([value_of("[name=q]"), value_of("[name=author]")], ["needle", "local"])

    def test_every_game_on_the_clock_can_be_found(self) -> None:
        sides = ["builtin,name=Strong,nodes=1000", "builtin,name=Weak,nodes=1"]
        match = self.served.run("match", *sides, "--games", "60")
        self.visit(f"/campaigns/{match['id']}")
        click("All games")
        expect("h1", "Games of")
        shown = len(find_all(".games li"))
        click("Next")
        wait(lambda: shown + len(find_all(".games li")) == 60, "the other games")
        find("[name=winner]").send_keys("Strong")
        find("[name=result]").send_keys("0")
        click("Filter")
        wait(lambda: set(texts(".outcome")) == {"0–1"}, "Black's wins")
        self.assertTrue(all("Weak vs Strong" in game for game in texts(".games li")))
        match = self.served.run("match", *["builtin"] * 2, "--tc", "0.5+0.01", "--games", "2", "--chess960")
        self.visit(f"/campaigns/{match['id']}/games")
        find(".games a").click()
        expect(".study", "played by local")
        last = find(".board").get_dom_attribute("aria-label")
        pieces = run_script("return document.querySelectorAll('.pieces use').length")
        self.assertEqual(pieces, sum(map(str.isalpha, str(last).split(": ")[1].split()[0])))
        press(Keys.HOME)
        expect(".study", "The first position")

    def test_a_git_engine_from_the_form(self) -> None:
        folder = self.served.folder / "repository"
        folder.mkdir()
        (folder / "Makefile").write_text("all:\n\tcp /usr/games/stockfish $(EXE)\n")
        git = ["git", "-C", str(folder), "-c", "user.name=Test", "-c", "user.email=test@example.org"]
        for words in ["init -q", "add .", "commit -qm engine"]:
            subprocess.run(git + words.split(), check=True)
        commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
        port = self.git_port
        daemon = subprocess.check_output(["git", "--exec-path"], text=True).strip() + "/git-daemon"
        flags = ["--export-all", "--listen=127.0.0.1", f"--port={port}", f"--base-path={self.served.folder}"]
        self.addCleanup(self.enterContext(subprocess.Popen([daemon, *flags])).kill)
        self.log_in_as("gil")
        self.visit("/campaigns/new")
        fill(
            dev=f"git:git://127.0.0.1:{port}/repository@{commit}",
            base="builtin",
            other_limit="depth=1",
            games="2",
        )
        click("Start the test")
        expect("h1 .badge", "undecided")
