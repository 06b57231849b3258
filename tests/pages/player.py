"""A player's own games: uploads, reviews, filters and drills."""

from selenium.webdriver import Keys
from selenium.webdriver.common.by import By
from served import program, serve

from pages.driver import (
    MARKUP,
    PHONE,
    PageTest,
    browser,
    click,
    click_squares,
    drag,
    expect,
    fill,
    find,
    find_all,
    log_in,
    overflow,
    resize,
    run_script,
    texts,
    value_of,
    wait,
)


class Player(PageTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.served = cls.enterClassContext(serve(program()))
        games = [("Ann", MARKUP, "1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1"), ("Bob", "Ann", "1. d4 d5 1-0")]
        pgn = "".join(f'[White "{white}"]\n[Black "{black}"]\n\n{moves}\n\n' for white, black, moves in games)
        cls.served.run(
            "book", "import", cls.served.write("games.pgn", pgn), "--player", "ann", "--book", "ann"
        )
        cls.served.run("book", "public", "ann")

    def test_a_login_link_leads_to_a_private_book(self) -> None:
        self.served.run(
            "book", "import", self.served.folder / "games.pgn", "--player", "bob", "--book", "bob"
        )
        self.visit("/book?book=bob")
        expect("main", "one of yours, log in")
        browser().get(self.served.run("login")["url"])
        click("Log in as local")
        expect("header", "Log out")
        self.visit("/book?book=bob")
        # His one game with 1. d4 is no habit, so the masters' move leads.
        wait(lambda: texts(".moves tbody th") == ["e4", "d4"], "Bob's moves")

    def test_a_dropped_file_is_reviewed_and_removed(self) -> None:
        self.log_in_as("ann")
        self.visit("/book/sources")
        for player, answer in [("Anne", "Ann"), ("ann", "2 games")]:
            find("[name=file]").send_keys(str(self.served.folder / "games.pgn"))
            find("[name=player]").clear()
            find("[name=player]").send_keys(player, Keys.ENTER)
            expect(".notice", answer)
        click("Start the review")
        expect("main", "Nxe5")
        self.assertEqual(find_all("main img, main b"), [])
        self.visit("/book/sources")
        click("Remove")
        click("Remove for good")
        expect("main", "Nothing has been imported")

    def test_a_refused_name_comes_back_beside_its_message(self) -> None:
        self.visit("/login")
        log_in(self.served.run("token", "create", "root", "--role", "admin")["token"])
        for button, typed in [("Rename", "no spaces!"), ("Start the review", "Nobody")]:
            self.visit("/book/sources?book=ann")
            field = browser().find_element(By.XPATH, f"//form[.//button[.='{button}']]//input[@name='name']")
            field.clear()
            field.send_keys(typed)
            click(button)
            wait(lambda: find("label:has([aria-invalid]) + [role=alert]").text, "the message")
            self.assertEqual(value_of("[aria-invalid]"), typed)
        self.visit("/book/drill?book=ann&color=white&from=e5")
        expect("#repertoire [role=alert]", "e5")
        self.assertEqual(value_of("[name=from]"), "e5")

    def test_a_player_gets_a_checked_repertoire_from_the_pages_alone(self) -> None:
        self.log_in_as("pia")
        self.visit("/")
        click("have your own games reviewed")
        game = '[White "Pia"]\n[Black "Bob"]\n\n1. e4 e5 2. Nf3 Nc6 3. Nxe5 Nxe5 0-1\n\n'
        wait(lambda: value_of(".drop ~ label [name=book]") == "me", "the upload's form")
        find("[name=file]").send_keys(str(self.served.write("pia.pgn", game * 2)))
        find("[name=player]").send_keys("pia", Keys.ENTER)
        expect(".notice", "2 games")
        click("Explore the book")
        wait(lambda: find("#repertoire"), "the form")
        fill(lines="1", **{"from": "1.e4 e5 2.Nf3 Nc6"})
        click("Download as a study")
        expect("[role=status]", "The check is over")
        address = find("a[download]").get_dom_attribute("href")
        study = " ".join(run_script("return fetch(arguments[0]).then((file) => file.text())", address).split())
        self.assertIn("in place of your Nxe5", study)
        self.assertNotIn("not searched yet", study)

    def test_a_filter_stays_with_the_moves_and_leads_to_a_game(self) -> None:
        self.visit("/book?book=ann")
        click("ann as White")
        wait(lambda: texts(".moves tbody th") == ["e4"], "Ann's moves")
        drag("e2", "e4")
        expect("h1", "King's Pawn Game")
        self.assertIn("color=white", browser().current_url)
        find(".games a").click()
        wait(lambda: "/games/" in browser().current_url, "the game")
        expect("main", MARKUP)

    def test_a_repertoires_form_comes_back_with_its_mistake_and_remembers_the_choices(self) -> None:
        self.visit("/book?book=ann")
        find("#repertoire [value=black]").click()
        find("[name=play]").send_keys("1.e4 c5, 1.d4 d9")
        click("Download as a study")
        expect("#repertoire [role=alert]", "d9")
        find("[name=play]").send_keys(Keys.END, Keys.BACKSPACE, "5")
        click("Drill it")
        expect("[role=status]", "Your move, as Black")
        self.visit("/book?book=ann")
        kept = [find(f"#repertoire [name={name}]").get_attribute("value") for name in ["color", "play"]]
        self.assertEqual(kept, ["black", "1.e4 c5, 1.d4 d5"])

    def test_a_drill_on_a_phone_brings_back_a_missed_move(self) -> None:
        resize(PHONE)
        self.served.run(
            "book", "import", self.served.write("study.pgn", "1. e4 (1. d4 d5) c5 *"), "--book", "study"
        )
        self.served.run("book", "public", "study")
        drill = "/book/drill?book=study&color=black"
        self.visit(f"{drill}&moves=e4")
        click_squares("e7", "e5")
        expect("[role=status]", "Not e5. Your move here is c5")
        drag("c7", "c5")
        expect("[role=status]", "That is the whole line")
        self.visit(drill)
        expect("[role=status]", "You missed this one last time")
        click_squares("c7", "c5")
        expect("[role=status]", "That is the whole line")
        click("Next line")
        expect("[role=status]", "This one is new")
        self.assertEqual(overflow(), 0)


class Requests(PageTest):
    def test_the_answer_to_a_request_appears_by_itself(self) -> None:
        self.__class__.served = self.enterContext(serve(program(), "--cores", "1", "--allow-requests"))
        self.served.run("evolve", "--games", "4", "--nodes", "50")
        self.visit("/book?moves=a4+h5+Ra3")
        expect(".explorer", "The book ends here")
        click("Ask the cluster")
        wait(lambda: find_all(".arrows path:not(.unplayed)"), "the answer")
        expect(".explorer", "Main line")

    def test_a_paused_request_says_so(self) -> None:
        self.__class__.served = self.enterContext(serve(program(), "--cores", "0", "--allow-requests"))
        self.served.run("book", "import", self.served.write("games.pgn", "1. e4 e5 1-0"))
        self.visit("/book")
        click("Ask the cluster")
        expect(".explorer [role=status]", "this position")
        self.served.run("campaign", "pause", "1")
        expect(".explorer [role=status]", "is paused")
