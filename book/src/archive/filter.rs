//! Choosing games by player, colour, rating, speed and date.

use evobook_game::Outcome;
use serde::{Deserialize, Serialize};
use shakmaty::{ByColor, Color};

use super::{KeptGame, date, time_control};

/// lichess's names, from the fastest. A game's place in this list is stored.
const SPEEDS: [&str; 6] = [
    "ultraBullet",
    "bullet",
    "blitz",
    "rapid",
    "classical",
    "correspondence",
];
/// The seconds for 40 moves at which each speed gives way to the next.
const SPEED_BOUNDS: [f64; 5] = [30.0, 180.0, 480.0, 1_500.0, 21_600.0];
const UNKNOWN_SPEED: u8 = 7;

/// A filter as it is typed. An empty field lets every game pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FilterText {
    pub player: String,
    pub color: String,
    pub min_rating: String,
    pub max_rating: String,
    pub since: String,
    pub until: String,
    pub speed: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub player: Option<Player>,
    /// The colour that the player must have had.
    pub color: Option<Color>,
    /// The mean of the two ratings must lie in one of these, ends included.
    pub ratings: Vec<(u16, u16)>,
    /// The earliest date that passes, as `YYYYMMDD`.
    pub since: Option<u32>,
    pub until: Option<u32>,
    pub is_casual: Option<bool>,
    speeds: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Player {
    /// One name, or several with [`NAME_SEPARATOR`](super::NAME_SEPARATOR) between them.
    Named(String),
    /// In each source, the player whose games that source holds.
    OfSource,
}

/// What a filter asks of a game, apart from its players.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Facts {
    /// The players' ratings, with 0 for one that is unknown.
    pub ratings: ByColor<u16>,
    /// The date as `YYYYMMDD`, with zeros for what is unknown.
    pub date: u32,
    pub outcome: Outcome,
    pub is_casual: bool,
    speed: u8,
}

/// The names that are most like one which nobody has.
pub struct NearestNames {
    wanted: String,
    found: Vec<(f64, String)>,
}

impl FilterText {
    pub fn pairs(&self) -> [(&'static str, &str); 7] {
        let FilterText {
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        } = self;
        [
            ("player", player),
            ("color", color),
            ("min_rating", min_rating),
            ("max_rating", max_rating),
            ("since", since),
            ("until", until),
            ("speed", speed),
        ]
    }

    /// A name that is none of [`pairs`](Self::pairs) changes nothing.
    pub fn set(&mut self, name: &str, value: String) {
        let index = self.pairs().iter().position(|&(known, _)| known == name);
        let FilterText {
            player,
            color,
            min_rating,
            max_rating,
            since,
            until,
            speed,
        } = self;
        if let Some(index) = index {
            *[player, color, min_rating, max_rating, since, until, speed][index] = value;
        }
    }

    /// A file is nobody's until its player is named.
    pub fn read_for_import(&self) -> Result<Filter, String> {
        let filter = self.read()?;
        if filter.player == Some(Player::OfSource) {
            Err("a colour is a player's: name the player too".into())
        } else {
            Ok(filter)
        }
    }

    pub fn is_empty(&self) -> bool {
        self.pairs()
            .iter()
            .all(|(_, value)| value.trim().is_empty())
    }

    /// A colour without a name means the player whose games each source holds.
    pub fn read(&self) -> Result<Filter, String> {
        let color = given(&self.color, "a colour: write white or black", |text| {
            text.to_lowercase().parse().ok()
        })?;
        let rating = |text| {
            given(text, "a rating", |text| {
                text.replace(',', "").parse::<u16>().ok()
            })
        };
        let date = |text, fill| {
            given(text, "a date: write 2024, 2024-05 or 2024-05-31", |text| {
                bound(text, fill)
            })
        };
        let speed = |name: &str| {
            let found = SPEEDS
                .iter()
                .position(|known| known.eq_ignore_ascii_case(name));
            let found = found.or(name
                .eq_ignore_ascii_case("daily")
                .then_some(SPEEDS.len() - 1));
            found.map(|place| place as u8).ok_or(format!(
                "{name:.40?} is not a speed: write {}",
                SPEEDS.join(", ")
            ))
        };
        let named = Some(self.player.trim()).filter(|name| !name.is_empty());
        let filter = Filter {
            player: named
                .map(|name| Player::Named(name.into()))
                .or(color.map(|_| Player::OfSource)),
            color,
            ratings: match (rating(&self.min_rating)?, rating(&self.max_rating)?) {
                (None, None) => Vec::new(),
                (least, most) => vec![(least.unwrap_or(0), most.unwrap_or(u16::MAX))],
            },
            since: date(&self.since, [1, 1])?,
            until: date(&self.until, [12, 31])?,
            is_casual: None,
            speeds: self
                .speed
                .split([',', ' '])
                .filter(|name| !name.is_empty())
                .map(speed)
                .collect::<Result<_, _>>()?,
        };
        if filter.ratings.iter().any(|(least, most)| least > most) {
            return Err("no game can pass: the least rating is above the greatest".into());
        }
        if filter
            .since
            .zip(filter.until)
            .is_some_and(|(since, until)| since > until)
        {
            return Err("no game can pass: `since` is later than `until`".into());
        }
        Ok(filter)
    }
}

impl Filter {
    pub fn of(player: Player, color: Option<Color>) -> Filter {
        Filter {
            player: Some(player),
            color,
            ..Filter::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Filter::default()
    }

    pub fn name(&self) -> Option<&str> {
        if let Some(Player::Named(name)) = &self.player {
            Some(name)
        } else {
            None
        }
    }

    /// A chapter has no players, ratings or date, and always passes.
    pub fn passes(&self, game: &KeptGame) -> bool {
        Facts::of(game).is_none_or(|facts| self.has_its_player(game) && self.admits(&facts))
    }

    /// Whether a game that does not pass might, if its tags could be read.
    pub(super) fn might_pass(&self, game: &KeptGame) -> bool {
        Facts::of(game).is_none_or(|facts| self.has_its_player(game) && self.might_admit(&facts))
    }

    fn has_its_player(&self, game: &KeptGame) -> bool {
        self.name().is_none_or(|name| {
            game.color_of(name)
                .is_some_and(|own| self.color.is_none_or(|color| color == own))
        })
    }

    /// A game fails a condition that its tags leave open.
    #[inline]
    pub(super) fn admits(&self, facts: &Facts) -> bool {
        (self.ratings.is_empty() || self.has_rating(facts))
            && (self.speeds.is_empty() || self.speeds.contains(&facts.speed))
            && self
                .since
                .is_none_or(|since| facts.date_or([1, 1]) >= since)
            && self
                .until
                .is_none_or(|until| facts.date > 0 && facts.date_or([12, 31]) <= until)
            && self.has_mode(facts)
    }

    /// Whether the game would pass if it met every condition that its tags leave open.
    #[inline]
    pub(super) fn might_admit(&self, facts: &Facts) -> bool {
        let is_speed_open = self.speeds.is_empty() || facts.speed == UNKNOWN_SPEED;
        (self.ratings.is_empty() || facts.mean_rating() == 0 || self.has_rating(facts))
            && (is_speed_open || self.speeds.contains(&facts.speed))
            && self
                .since
                .is_none_or(|since| facts.date == 0 || facts.date_or([12, 31]) >= since)
            && self
                .until
                .is_none_or(|until| facts.date_or([1, 1]) <= until)
            && self.has_mode(facts)
    }

    fn has_rating(&self, facts: &Facts) -> bool {
        let mut spans = self.ratings.iter();
        spans.any(|&(least, most)| (least.max(1)..=most).contains(&facts.mean_rating()))
    }

    fn has_mode(&self, facts: &Facts) -> bool {
        self.is_casual
            .is_none_or(|is_casual| is_casual == facts.is_casual)
    }
}

impl Facts {
    /// The facts of a finished game, or `None` for a chapter.
    pub fn of(game: &KeptGame) -> Option<Facts> {
        Some(Facts {
            ratings: game.rating(),
            date: date::read(&game.date),
            outcome: game.outcome?,
            is_casual: game
                .event
                .get(..6)
                .is_some_and(|word| word.eq_ignore_ascii_case("casual")),
            speed: speed_of(&game.time_control).unwrap_or(UNKNOWN_SPEED),
        })
    }

    /// The mean of the ratings that are known, or 0 if neither is.
    pub fn mean_rating(&self) -> u16 {
        let ByColor { white, black } = self.ratings;
        if white.min(black) == 0 {
            white.max(black)
        } else {
            white.midpoint(black)
        }
    }

    pub fn speed(&self) -> Option<&'static str> {
        SPEEDS.get(usize::from(self.speed)).copied()
    }

    /// The game's date, with this month and day filled in where they are unknown.
    fn date_or(&self, [month, day]: [u32; 2]) -> u32 {
        self.date
            + u32::from((self.date / 100).is_multiple_of(100)) * month * 100
            + u32::from(self.date.is_multiple_of(100)) * day
    }

    pub(super) fn pack(&self) -> u64 {
        u64::from(self.ratings.white) << 48
            | u64::from(self.ratings.black) << 32
            | u64::from(self.date) << 6
            | u64::from(self.speed) << 3
            | (self.outcome as u64) << 1
            | u64::from(self.is_casual)
    }

    pub(super) fn unpack(bits: u64) -> Facts {
        Facts {
            ratings: ByColor {
                white: (bits >> 48) as u16,
                black: (bits >> 32) as u16,
            },
            date: bits as u32 >> 6,
            speed: bits as u8 >> 3 & 7,
            outcome: [Outcome::White, Outcome::Draw, Outcome::Black, Outcome::Draw]
                [bits as usize >> 1 & 3],
            is_casual: bits & 1 == 1,
        }
    }
}

impl NearestNames {
    const KEPT: usize = 3;

    pub fn to(wanted: &str) -> NearestNames {
        NearestNames {
            wanted: wanted.trim().to_owned(),
            found: Vec::new(),
        }
    }

    pub fn consider(&mut self, game: &KeptGame) {
        let wanted = self.wanted.to_lowercase();
        for name in [&game.white, &game.black] {
            if !name.is_empty() && self.found.iter().all(|(_, known)| known != name) {
                // `Carlsen, Magnus` is near both `carlsen` and `Magnus Carlsen`.
                let lower = name.to_lowercase();
                let shared = wanted
                    .split([' ', ','])
                    .filter(|word| word.len() > 2 && lower.contains(word))
                    .count();
                self.found.push((
                    strsim::jaro_winkler(&wanted, &lower) + shared as f64,
                    name.clone(),
                ));
                self.found.sort_by(|one, other| other.0.total_cmp(&one.0));
                self.found.truncate(Self::KEPT);
            }
        }
    }

    pub fn complaint(&self) -> String {
        let names = Vec::from_iter(self.found.iter().map(|(_, name)| format!("{name:?}")));
        let hint = if names.is_empty() {
            "the games name no players".into()
        } else {
            format!("the nearest names are {}", names.join(", "))
        };
        format!("no game has a player named {:.80?}: {hint}", self.wanted)
    }
}

fn given<T>(
    text: &str,
    what: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    match text.trim() {
        "" => Ok(None),
        text => parse(text)
            .map(Some)
            .ok_or_else(|| format!("{text:.40?} is not {what}")),
    }
}

/// `fill` is the month and the day where the text has none.
fn bound(text: &str, fill: [u32; 2]) -> Option<u32> {
    let parts: Vec<u32> = text
        .split(['.', '-', '/'])
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    let (year, month, day) = match parts[..] {
        [year] => (year, fill[0], fill[1]),
        [year, month] => (year, month, fill[1]),
        [year, month, day] => (year, month, day),
        _ => return None,
    };
    let is_valid =
        (1_000..=9_999).contains(&year) && (1..=12).contains(&month) && (1..=31).contains(&day);
    is_valid.then(|| year * 10_000 + month * 100 + day)
}

fn speed_of(time_control: &str) -> Option<u8> {
    let seconds = time_control::seconds_for_40_moves(time_control)?;
    Some(SPEED_BOUNDS.partition_point(|&bound| bound <= seconds) as u8)
}
