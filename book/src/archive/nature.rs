//! Tells games from chapters, by their tags.

use evobook_game::pgn;

const STUDY_ADDRESS: &str = "lichess.org/study/";

/// What a file says of one of its games.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nature {
    Finished,
    Chapter,
    /// Two people or programs were playing it when it was saved.
    Interrupted,
    /// It has no result and no variations, so only the rest of the file can tell.
    Line,
}

impl Nature {
    pub fn of(game: &pgn::Game) -> Nature {
        let has = |name| {
            game.tags
                .get(name)
                .is_some_and(|value| !["", "?"].contains(&value.trim()))
        };
        let has_players = has("White") && has("Black");
        if game.outcome.is_some() {
            let is_nobodys = !has("White") && !has("Black");
            if is_nobodys && is_of_a_study(&game.tags) {
                return Nature::Chapter;
            }
            return Nature::Finished;
        }
        if is_of_a_study(&game.tags) {
            return Nature::Chapter;
        }
        // Names alone show nothing, since ChessBase's users put a chapter's title there.
        let is_online = game
            .tags
            .get("Site")
            .is_some_and(|site| site.contains("lichess.org/"));
        let was_played =
            has("TimeControl") || has("Termination") || is_online || is_broadcast(&game.tags);
        if has_players && was_played {
            Nature::Interrupted
        } else if game.tree.as_ref().is_some_and(|tree| tree.has_variations()) {
            Nature::Chapter
        } else {
            Nature::Line
        }
    }
}

pub(super) fn is_of_a_study(tags: &pgn::Tags) -> bool {
    let has_tag = ["ChapterName", "ChapterURL"]
        .iter()
        .any(|name| tags.get(name).is_some());
    let has_address = tags
        .get("Site")
        .is_some_and(|site| site.contains(STUDY_ADDRESS));
    (has_tag || has_address) && !is_broadcast(tags)
}

pub(super) fn is_broadcast(tags: &pgn::Tags) -> bool {
    let mut addresses = ["GameURL", "Site"]
        .into_iter()
        .filter_map(|name| tags.get(name));
    tags.get("BroadcastName").is_some() || addresses.any(|url| url.contains("/broadcast/"))
}
