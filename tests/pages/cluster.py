"""Every page in turn, and clusters that are private, behind TLS or standing by."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import ClassVar

from served import program, serve

from pages.driver import (
    PHONE,
    PHONE_ON_ITS_SIDE,
    SCREEN,
    PageTest,
    browser,
    click,
    click_squares,
    expect,
    fill,
    find,
    find_all,
    installed,
    log_in,
    only_in_chromium,
    overflow,
    resize,
    run_script,
    texts,
    wait,
)


class EveryPage(PageTest):
    paths: ClassVar[list[str]]

    @classmethod
    def setUpClass(cls) -> None:
        served = cls.served = cls.enterClassContext(serve(program(), "--cores", "1"))
        served.run("token", "create", "unused")
        pgn = '[White "Ann"]\n[Black "Bob"]\n[WhiteElo "1800"]\n\n1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1\n\n'
        games = served.write("games.pgn", pgn * 2)
        served.run("book", "import", games, "--player", "ann", "--book", "ann")
        served.run("book", "public", "ann")
        # Each run ends a generation, however fast the machine is.
        for seed in "123":
            served.run("evolve", "--games", "60", "--nodes", "100", "--seed", seed, "--name", "w" * 200)
        suite = served.write("suite.epd", '6k1/8/8/8/8/8/8/R3K3 b - - bm Kh8; id "corner";')
        commands: list[list[str | Path]] = [
            ["test", "builtin,nodes=200", "builtin,nodes=50", "--games", "20"],
            ["analyse", suite, "--depth", "3"],
            ["book", "review", "--book", "ann", "--nodes", "100"],
            ["book", "prove", "--games", "4", "--only", "bookless"],
        ]
        for command in commands:
            served.run(*command)
        served.run("book", "import", games, "--book", "main")
        served.run("book", "prepare", "--book", "ann", "--color", "black", "--nodes", "100")
        served.run("speed", "builtin", "builtin", "--nodes", "500", "--games", "10")
        cls.paths = [f"/campaigns/{id}" for id in range(3, 10)]
        cls.paths += ["/", "/book", "/book?book=ann&moves=e4", "/book/sources?book=ann", "/book?ply=x"]
        cls.paths += ["/book/drill?color=white", "/campaigns", "/campaigns/new", "/campaigns/4/games"]
        cls.paths += ["/engines", "/contributors", "/contributor?name=local", "/workers", "/login"]

    def every_page(self) -> list[str]:
        self.visit("/login")
        log_in(self.served.run("token", "create", self._testMethodName, "--role", "admin")["token"])
        games = []
        for path in ["/book", "/book?book=ann"]:
            self.visit(path)
            games.append(str(find(".games a").get_dom_attribute("href")))
        return self.paths + games

    def assert_accessible(self) -> None:
        run_script(Path(os.environ["AXE"]).read_text())
        found = run_script("return axe.run({resultTypes: ['violations']}).then((all) => all.violations)")
        self.assertEqual([(rule["id"], rule["nodes"][0]["html"]) for rule in found], [])

    def test_it_fits_a_slow_phone(self) -> None:
        paths = self.every_page()
        self.slow_down(0.1)
        resize(PHONE)
        cut_off = """return [...document.querySelectorAll(".scroller")]
            .filter((table) => table.scrollWidth > table.clientWidth + 1).map((table) => table.innerText)"""
        for path in paths:
            with self.subTest(path):
                self.visit(path)
                self.assertEqual((overflow(), run_script(cut_off)), (0, []))
        self.visit("/book")
        least_gap = """const texts = [...document.querySelector(".moves thead tr").children].map((cell) => {
                const range = document.createRange();
                range.selectNodeContents(cell);
                return range.getBoundingClientRect();
            }).filter((text) => text.width > 0);
            const gaps = texts.slice(1).map((text, index) => {
                const before = texts[index];
                return text.top < before.bottom - 4 ? text.left - before.right : Infinity;
            });
            return Math.min(...gaps)"""
        self.assertGreaterEqual(run_script(least_gap), 8)
        for size in [PHONE_ON_ITS_SIDE, SCREEN]:
            resize(size)
            self.visit("/book")
            self.assertEqual(run_script(cut_off), [], size)

    @only_in_chromium
    def test_it_passes_axe_in_both_themes(self) -> None:
        for path in self.every_page():
            self.visit(path)
            for theme in ["light", "dark"]:
                with self.subTest(path, theme=theme):
                    self.emulate(
                        "setEmulatedMedia",
                        {"features": [{"name": "prefers-color-scheme", "value": theme}]},
                        {},
                    )
                    self.assert_accessible()

    def test_it_explains_itself(self) -> None:
        self.visit("/book")
        self.assertTrue(find_all(".evolution .strand") and find_all(".arrows path:not(.unplayed)"))
        expect(".evaluation", "for White, by search")
        self.visit("/campaigns/5")
        expect("main", "expected Kh8")
        expect("main", "for Black")
        for path in [
            "/book?ply=x",
            "/book?sort=x",
            "/campaigns?page=-1",
            "/contributor",
            "/campaigns/4/games?x=1",
        ]:
            self.visit(path)
            expect("[role=alert]", "This address has a mistake in it")

    def test_a_contributor_sees_what_they_found(self) -> None:
        self.visit("/contributors")
        self.assertEqual(texts("td.name"), ["local"])
        click("local")
        expect("main", "Minutes since the first job")
        last_move = find(".games span").text.split()[-1]
        find(".games a").click()
        expect(".line [aria-current]", last_move)


class PrivateClusterWithTls(PageTest):
    @classmethod
    def setUpClass(cls) -> None:
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        key, certificate = f"{folder}/key.pem", f"{folder}/certificate.pem"
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
        subprocess.run(
            ["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True
        )
        cls.served = cls.enterClassContext(
            serve(program(), "--private", "--tls-cert", certificate, "--tls-key", key)
        )

    def test_a_login_lasts_until_its_token_is_revoked(self) -> None:
        self.visit("/")
        expect("h1", "Log in")
        log_in(self.served.run("token", "create", "bob")["token"])
        expect("main", f"evobook evolve --games 2000 --cores 2 --server {self.served.url}")
        self.assertEqual([cookie["secure"] for cookie in browser().get_cookies()], [True])
        self.served.run("token", "revoke", "bob")
        expect("h1", "Log in")


class Standby(PageTest):
    def test_it_shows_the_leaders_book_and_honours_its_tokens(self) -> None:
        tell = 'echo "postgres://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/postgres"; cat'
        command = [installed("pg_virtualenv"), "-t", "sh", "-c", tell]
        database = self.enterContext(
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        )
        store = next(line.strip() for line in database.stdout or [] if line.startswith("postgres:"))
        self.addCleanup(database.communicate)
        leader = self.enterContext(serve(program(), "--store", store))
        leader.run("book", "import", leader.write("games.pgn", "1. e4 c5 1-0"))
        token = leader.run("token", "create", "ada", "--role", "author")["token"]
        self.__class__.served = self.enterContext(serve(program(), "--store", store))
        self.visit("/book")
        click_squares("e2", "e4")
        wait(lambda: texts(".moves tbody th") == ["c5"], "the leader's book")
        self.visit("/campaigns/new")
        log_in(token)
        fill(dev="builtin,nodes=9", base="builtin")
        click("Start the test")
        expect("[role=alert]", "leader")
        self.assertEqual(find("[name=dev]").get_property("value"), "builtin,nodes=9")
