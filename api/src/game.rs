use evobook_campaigns::{CampaignId, GameRef};
use evobook_game::{
    GameRecord,
    job::{Book, Game},
};
use shakmaty::{ByColor, Chess, Position};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct GameView {
    pub at: GameRef,
    pub campaign: CampaignId,
    pub contributor: String,
    /// Unix seconds.
    pub played_at: u64,
    pub game: Game,
    pub record: GameRecord,
}

impl GameView {
    pub fn books(&self) -> ByColor<Option<Book>> {
        ByColor::new_with(|color| self.game.side(color).book)
    }

    /// Each move from the root on, the opening's included, with the position before it.
    pub fn steps(&self) -> impl Iterator<Item = (Chess, shakmaty::Move)> {
        let opening = &self.game.opening;
        let moves = opening
            .moves
            .iter()
            .copied()
            .chain(self.record.plies.iter().map(|ply| ply.played));
        moves.scan(opening.root().ok(), |position, played| {
            let position = position.as_mut()?;
            let before = position.clone();
            let legal = played.legal_in(position)?;
            position.play_unchecked(legal);
            Some((before, legal))
        })
    }
}
