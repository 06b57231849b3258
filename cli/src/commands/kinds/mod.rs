//! The commands that start a campaign: a file for each kind in [`with_kinds`], whose `Command` lists its own.

mod analyse;
mod evolve;
mod matches;
mod prepare;
mod prove;
mod regression;
mod review;
mod selfplay;
mod speed;
mod train;
mod tune;

use anyhow::Result;
use clap::Subcommand;
use evobook_campaigns::with_kinds;

use crate::{client::Client, exit::Exit};

macro_rules! commands {
    (without_a_command $asked:tt under_book $under_book:tt commands $commands:tt) => {
        commands!(StartUnderBook $under_book);
        commands!(Start $commands);
    };
    ($Start:ident { $($(#[$tagging:meta])* $file:ident: $Kind:ident,)* }) => {
        #[derive(Subcommand)]
        pub enum $Start { $(#[command(flatten)] $Kind(Box<$file::Command>),)* }

        impl $Start {
            pub async fn run(self, client: &mut Client, json: bool) -> Result<Exit> {
                match self { $($Start::$Kind(command) => command.run(client, json).await,)* }
            }
        }
    };
}

with_kinds!(commands);
