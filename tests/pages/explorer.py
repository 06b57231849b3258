"""The explorer."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions import interaction
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.common.by import By
from served import program, serve

from pages.driver import (
    PHONE,
    PHONE_ON_ITS_SIDE,
    PageTest,
    browser,
    click,
    click_squares,
    drag,
    expect,
    fill,
    find,
    find_all,
    only_in_chromium,
    paste,
    point_at,
    press,
    resize,
    run_script,
    texts,
    wait,
)

GAMES = "1. e4 e5 2. Nf3 1-0\n\n1. e4 c5 1-0\n\n1. d4 d5 0-1\n"
LONG_LINE = "1. e4 e5 2. Nf3 Nc6 3. Bb5 a6 4. Ba4 Nf6 5. O-O Be7 6. Re1 b5"


class Explorer(PageTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.served = cls.enterClassContext(serve(program()))
        cls.served.run("book", "import", cls.served.write("games.pgn", GAMES))
        cls.served.run("book", "import", "--book", "flank", cls.served.write("flank.pgn", "1. c4 e5 1-0"))

    def test_moves_by_click_drag_and_key(self) -> None:
        self.visit("/book")
        self.assertEqual(texts(".moves tbody th"), ["e4", "d4"])
        click_squares("e2", "e5", "e2", "e4")
        expect("h1", "King's Pawn Game")
        drag("c7", "c5")
        expect("h1", "Sicilian Defense")
        press(Keys.LEFT, Keys.LEFT)
        expect("h1", "Starting position")
        press(Keys.END, "f")
        wait(lambda: find(".board[data-flipped]"), "the flip")
        drag("g1", "f3")
        expect(".line [aria-current]", "Nf3")
        self.assertEqual(browser().current_url, f"{self.served.url}/book?moves=e4+c5+Nf3&flip=1")
        browser().back()
        expect(".line [aria-current]", "c5")
        self.assert_not_reloaded()

    def test_castling_and_promotion(self) -> None:
        self.visit("/book")
        paste("4k3/1P5p/8/8/8/8/8/4K2R w K - 0 1")
        expect("h1", "Unnamed position")
        drag("e1", "h1")
        expect(".line [aria-current]", "O-O")
        click_squares("h7", "h6")
        expect(".line [aria-current]", "h6")
        drag("b7", "b8")
        click_squares("b7")
        expect(".line [aria-current]", "b8=N")

    def test_a_finger_drags_a_piece(self) -> None:
        self.visit("/book")
        finger = PointerInput(interaction.POINTER_TOUCH, "finger")  # type: ignore[no-untyped-call]
        actions = point_at(ActionChains(browser(), duration=50, devices=[finger]), "d2").click_and_hold()
        point_at(point_at(actions, "d3"), "d4").release().perform()
        expect("h1", "Queen's Pawn Game")

    def test_a_mistake_is_explained_in_place(self) -> None:
        self.visit("/book?moves=d4")
        paste("8/8/8/8/8/8/8/4K3 w - -")
        expect("form [role=alert]", "a king is missing")
        paste("1. e4 e5 2. Ke3")
        expect("form [role=alert]", "Ke3 is illegal as White's move 2")
        wait(lambda: browser().switch_to.active_element == find("textarea"), "the focus in the box")
        expect("h1", "Queen's Pawn Game")
        paste('[Event "x"]\n\n1. e4 {best} c5 (1... e5) *')
        expect("h1", "Sicilian Defense")

    @only_in_chromium
    def test_it_works_without_scripts(self) -> None:
        self.emulate("setScriptExecutionDisabled", {"value": True}, {"value": False})
        browser().get(f"{self.served.url}/book")
        self.assertFalse(find("[data-copy]").is_displayed())
        find(".menu summary").click()
        browser().find_element(By.PARTIAL_LINK_TEXT, "flank").click()
        click("c4")
        expect("h1", "English Opening")
        click("Every legal move")
        click("Nf6")
        expect("h1", "Anglo-Indian")

    @only_in_chromium
    def test_it_follows_the_colour_scheme(self) -> None:
        self.visit("/book")
        light = find("body").value_of_css_property("background-color")
        dark: dict[str, object] = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
        self.emulate("setEmulatedMedia", dark, {})
        self.assertNotEqual(find("body").value_of_css_property("background-color"), light)

    def test_a_variation_stays_in_the_list(self) -> None:
        self.visit("/book?moves=e4+e5+Nf3&ply=1")
        click_squares("c7", "c5", "b1", "c3")
        expect(".line .variation", "1...c5 2.Nc3")
        browser().refresh()
        expect(".line .variation", "1...c5 2.Nc3")
        click("Nf3")
        expect("h1", "King's Knight Opening")

    def test_an_update_leaves_alone_what_the_user_holds(self) -> None:
        self.served.run("book", "import", "--book", "live", self.served.write("one.pgn", "1. b3 e5 1-0"))
        self.visit("/book?book=live")
        fill(text="1. g3")
        run_script("arguments[0].style.height = '200px'; scrollTo(0, 0)", find("textarea"))
        click_squares("g2")
        run_script("getSelection().selectAllChildren(arguments[0])", find("h1"))
        self.served.run("book", "import", "--book", "live", self.served.write("two.pgn", "1. f4 d5 1-0"))
        expect(".moves", "f4")
        self.assertEqual(run_script("return getSelection().toString()").strip(), "Starting position")
        self.assertEqual(
            (find("textarea").size["height"], find("textarea").get_property("value")), (200, "1. g3")
        )
        click_squares("g4")
        expect(".line [aria-current]", "g4")
        press(Keys.LEFT)
        expect("h1", "Starting position")

    def test_a_form_keeps_the_variations_and_the_rest_of_the_line(self) -> None:
        self.visit("/book?moves=e4+e5+Nf3&ply=1")
        click_squares("c7", "c5", "b1", "c3")
        press(Keys.LEFT)
        expect("h1", "Sicilian Defense")
        find(".filter summary").click()
        click("Filter")
        wait(lambda: "speed=" in browser().current_url, "the form's answer")
        expect(".line .variation", "1...c5 2.Nc3")
        press(Keys.RIGHT)
        expect(".line [aria-current]", "Nc3")
        paste("1. d4 d5")
        expect("h1", "Queen's Pawn Game")
        expect(".line .variation", "1.e4 e5")

    def test_a_line_of_epd_is_pasted_and_a_game_opens_at_its_position(self) -> None:
        self.visit("/book")
        paste('rnbqkbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - bm Nf3; c0 "Nf3 100.0%"; fmvn 2;')
        wait(lambda: texts(".moves tbody th") == ["Nf3"], "the position")
        find(".games a").click()
        wait(lambda: "/games/" in browser().current_url, "the game")
        expect(".line [aria-current]", "Nf3")

    def test_escape_closes_a_menu_and_the_tab_keeps_the_book(self) -> None:
        self.visit("/book?book=flank&moves=c4")
        find(".menu summary").send_keys(Keys.ENTER)
        self.assertTrue(find(".menu nav").is_displayed())
        press(Keys.ESCAPE)
        self.assertEqual(find_all(".menu[open]"), [])
        click("Book")
        wait(lambda: texts(".moves tbody th") == ["c4"], "the same book")

    def test_chess960_castles(self) -> None:
        self.visit("/book")
        paste("1r2k2r/pppppppp/8/8/8/8/PPPPPPPP/1R3KR1 w GBhb - 0 1")
        expect("h1", "Unnamed position")
        drag("f1", "g1")
        drag("e8", "b8")
        expect("main", "2kr3r/pppppppp/8/8/8/8/PPPPPPPP/1R3RK1 w - -")


class SlowExplorer(PageTest):
    """Its only book is not `main`."""

    @classmethod
    def setUpClass(cls) -> None:
        cls.served = cls.enterClassContext(serve(program()))
        games = [(2000, f"{LONG_LINE} 1-0")] * 9 + [(2000, "1. e4 c5 0-1"), (2400, "1. d4 d5 1/2-1/2")]
        tags = '[Round "{0}"]\n[WhiteElo "{1}"]\n[BlackElo "{1}"]\n\n{2}\n\n'
        pgn = "".join(tags.format(index, *game) for index, game in enumerate(games))
        cls.served.run("book", "import", "--book", "long-name-" * 6, cls.served.write("games.pgn", pgn))

    def test_no_press_and_no_move_is_lost(self) -> None:
        self.slow_down(0.5)
        self.visit("/book")
        actions = ActionChains(browser(), duration=0).move_to_element(find("[aria-keyshortcuts=ArrowRight]"))
        for _ in range(10):
            actions.click()
        actions.perform()
        expect(".line [aria-current]", "Be7")
        click_squares("d2", "d3", "d7", "d6", "c2", "c3", "e8", "g8")
        self.assertEqual(find(".line [aria-current]").text, "O-O")
        expect("main", "r1bq1rk1/1pp1bppp/p1np1n2/4p3/B3P3/2PP1N2/PP3PPP/RNBQ1RK1 w - -")
        self.assert_not_reloaded()

    def test_a_click_just_after_a_move_acts_on_the_new_position(self) -> None:
        self.slow_down(1)
        click_at_once = "document.querySelector(arguments[0]).click()"
        for control, effect in [
            (".moves tbody tr:last-child a", "moves=e4"),
            ("[data-of-position] .line a", "moves=e4"),
            (".games a", "moves=e4"),
            (".moves thead a", "sort=move"),
            (".filter button", "speed="),
        ]:
            with self.subTest(control):
                self.visit("/book")
                click_squares("e2", "e4")
                run_script(click_at_once, control)
                self.expect_in_the_address(effect)
                expect("h1", "King's Pawn Game")
                self.assertEqual(texts(".line[data-own] button"), ["e4"])
        self.visit("/book?moves=e4")
        find(".games a").click()
        self.expect_in_the_address("/games/")
        expect(".line [aria-current]", "e5")
        press(Keys.RIGHT)
        click("Open in the book")
        self.expect_in_the_address("moves=e4+e5+Nf3")

    def expect_in_the_address(self, part: str) -> None:
        wait(lambda: part in browser().current_url, part)

    def test_a_phone_shows_one_whole_row_of_a_long_line(self) -> None:
        resize(PHONE)
        self.visit("/book?moves=" + "+".join(word for word in LONG_LINE.split() if "." not in word))
        is_shown = """const [list, move] = [...arguments].map((part) => part.getBoundingClientRect());
            const isInside = move.left >= list.left && move.right <= list.right + 1;
            return isInside && arguments[0].scrollHeight <= list.height + 1"""
        self.assertTrue(run_script(is_shown, find(".line"), find(".line [aria-current]")))

    def test_the_board_goes_on_while_the_server_is_away(self) -> None:
        link = self.slow_down(0)
        self.visit("/book")
        link.is_cut = True
        click_squares("e2", "e4", "c7", "c5")
        expect("#status", "not up to date")
        self.assertTrue(find(".pieces .black[data-square=c5]"))
        link.is_cut = False
        expect("h1", "Sicilian Defense")
        self.assertEqual(find("#status").text, "")
        self.assert_not_reloaded()

    def test_the_table_sorts_and_gives_every_figure(self) -> None:
        self.visit("/book")
        headings = ["Move", "Weight", "Expected", "People", "Rating"]
        self.assertEqual(texts(".moves thead a"), headings)
        self.assertEqual(texts("tbody .shares span")[:3], ["90%", "0%", "10%"])
        self.assertEqual(find(".evaluation").text, "White scores 86%")
        click("counts")
        wait(lambda: texts("tbody .shares span")[:3] == ["9", "0", "1"], "the counts")
        click("Rating")
        wait(lambda: texts(".moves tbody th") == ["d4", "e4"], "the order by rating")
        self.assertIn("2400", find(".moves tbody tr").text)

    def test_board_and_table_share_a_phone(self) -> None:
        for size in [PHONE, PHONE_ON_ITS_SIDE]:
            resize(size)
            self.visit("/book?moves=e4")
            for part in [".board", ".steps", ".moves tbody tr"]:
                bottom = run_script("return arguments[0].getBoundingClientRect().bottom", find(part))
                self.assertLessEqual(bottom, size[1], (size, part))
            self.assertLess(find("h1").size["height"], 50)
