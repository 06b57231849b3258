//! Networks and opening sets, under names and in pieces.

use std::fs;

use evobook_api::{
    Request,
    request::{self, AnyRequest},
};
use evobook_book_store::PIECE_BYTES;
use evobook_game::{Hash, Rng};
use evobook_proto::{
    connect,
    v1::{
        Chunk, Document, FetchBlobRequest, control_client::ControlClient, work_client::WorkClient,
    },
};
use serde_json::{Value, json};

use crate::support::{User, games_in, list};

#[test]
fn a_set_too_large_to_hold_is_named_once_and_survives_a_backup() {
    const LINES: u32 = 90_000;
    let user = User::new();
    let line = |index: u32| {
        format!(
            "4k3/pppp4/8/8/8/8/4PPPP/4K3 w - - {} {}\n",
            index % 50,
            100 + index / 50
        )
    };
    user.write("big.epd", String::from_iter((0..LINES).map(line)));
    assert_eq!(
        user.json("file upload big.epd --name big")["openings"],
        LINES
    );
    user.text("backup all.evobook");
    user.text("restore all.evobook --data other");
    for (flags, is_in_order) in [("--in-order", true), ("", false)] {
        user.text(&format!("match builtin builtin --data other --nodes 20 --games 6 --max-moves 2 --cores 1 --seed 1 --openings big --pgn {is_in_order}.pgn {flags}"));
        let pgn = user.read(&format!("{is_in_order}.pgn"));
        assert_eq!(games_in(&pgn).len(), 6);
        assert_eq!(
            (0..3).all(|index| pgn.contains(line(index).trim())),
            is_in_order
        );
        assert_eq!(pgn.matches("4k3/pppp4/8/8/8/8/4PPPP/4K3 w").count(), 6);
    }
    user.is_refused(
        "match builtin builtin --nodes 20 --games 2 --openings bigg",
        "did you mean big?",
    );
    user.write("small.epd", line(1));
    user.is_refused("file upload small.epd --name big", "names another file");
    assert!(list(&user.json("file delete big --yes")["files"]).is_empty());

    fs::File::create(user.path("huge.nnue"))
        .unwrap()
        .set_len((2 << 30) + 1)
        .unwrap();
    user.is_refused("file upload huge.nnue", "the limit is 2 GiB");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_and_a_download_go_on_where_they_were_cut() {
    let user = User::new();
    let server = user.serve("");
    let token = user.token("ann --role author");
    let mut rng = Rng::new(1);
    let content: Vec<u8> = (0..PIECE_BYTES / 4 + 9)
        .flat_map(|_| rng.next_u64().to_le_bytes())
        .collect();
    let hash = Hash::of(&content);
    let pieces = Vec::from_iter(content.chunks(PIECE_BYTES).map(Hash::of));
    let connection = connect(&server.url, Some(&token), None).unwrap();
    let mut control = ControlClient::new(connection.clone());
    let call = async |request: AnyRequest| {
        let answer = ControlClient::new(connection.clone())
            .call(Document::of(serde_json::to_string(&request).unwrap()))
            .await;
        answer.map(|answer| serde_json::from_str::<Value>(&answer.into_inner().json).unwrap())
    };
    let begin = request::BeginFile {
        hash,
        bytes: content.len() as u64,
        pieces: pieces.clone(),
    };
    assert_eq!(call(begin.clone().into()).await.unwrap(), json!(pieces));
    let first = Vec::from_iter(content[..PIECE_BYTES].chunks(1 << 16).map(|data| Chunk {
        data: data.to_vec(),
    }));
    control.put_blob(tokio_stream::iter(first)).await.unwrap();
    assert_eq!(call(begin.into()).await.unwrap(), json!(pieces[1..]));
    assert!(
        call(request::EndFile(hash).into()).await.is_err()
            && call(request::HasFile(hash).into()).await.unwrap() == false
    );

    user.write("net.nnue", &content);
    assert_eq!(user.json("file upload net.nnue")["hash"], json!(hash));
    for offset in [0, PIECE_BYTES - 1] {
        let request = FetchBlobRequest {
            hash: hash.0.into(),
            offset: offset as u64,
        };
        let mut chunks = WorkClient::new(connection.clone())
            .fetch_blob(request)
            .await
            .unwrap()
            .into_inner();
        let mut rest = Vec::new();
        while let Some(chunk) = chunks.message().await.unwrap() {
            rest.extend(chunk.data);
        }
        assert!(rest == content[offset..]);
    }
}

/// Asks as a program of one's own could, whatever the command would check first.
async fn call_as(url: &str, token: &str, request: impl Request) -> Result<Value, tonic::Status> {
    let json = serde_json::to_string(&request.into()).unwrap();
    let mut control = ControlClient::new(connect(url, Some(token), None).unwrap());
    let answer = control.call(Document::of(json)).await?;
    Ok(serde_json::from_str(&answer.into_inner().json).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_submitters_refused_upload_is_not_kept() {
    let user = User::new();
    let server = user.serve("");
    let token = user.token("sam --role submitter");
    let by_sam = |line: &str| format!("{line} --server {} --token {token}", server.url);
    let is_stored = async |content: &[u8]| {
        let request = request::HasFile(Hash::of(content));
        call_as(&server.url, &token, request).await.unwrap() == true
    };
    let waiting = b"the network of a test that waits";
    let large = vec![7; PIECE_BYTES + 1];
    user.write("waiting.nnue", waiting);
    user.write("large.nnue", &large);
    let game = "builtin --nodes 20 --games 2 --detach";
    user.text(&by_sam(&format!(
        "match builtin,file.EvalFile=waiting.nnue {game}"
    )));

    for line in [
        "file upload large.nnue".to_owned(),
        format!("match builtin,file.EvalFile=large.nnue {game} --into-book main"),
    ] {
        user.is_refused(&by_sam(&line), "needs an author's token");
        assert!(!is_stored(&large).await, "{line}");
        assert!(!is_stored(&large[..PIECE_BYTES]).await, "{line}");
        assert!(is_stored(waiting).await, "{line}");
    }

    user.text("campaign stop 1");
    user.is_refused(&by_sam("evolve --games 2 --detach"), "an author's token");
    assert!(!is_stored(waiting).await);
    assert_eq!(user.json("check --repair")["ok"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_submitter_has_a_room_that_an_approval_frees_and_a_restart_does_not() {
    let user = User::new();
    let server = user.serve("");
    let [sam, tom] = ["sam", "tom"].map(|name| user.token(&format!("{name} --role submitter")));
    // Its 508 MiB fit a submitter's room, unless two other pieces are in it.
    let large = request::BeginFile {
        hash: Hash::of(b"large"),
        bytes: 127 * PIECE_BYTES as u64,
        pieces: (0..127).map(|number| Hash::of(&[number])).collect(),
    };
    user.write("net.nnue", [vec![1; PIECE_BYTES], vec![2; 9]].concat());
    user.text(&format!(
        "match builtin,file.EvalFile=net.nnue builtin --nodes 20 --games 2 --detach --server {} --token {sam}",
        server.url
    ));
    drop(server);

    let server = user.serve("");
    let refusal = call_as(&server.url, &sam, large.clone()).await.unwrap_err();
    assert!(refusal.message().contains("512 MiB"), "{refusal}");
    call_as(&server.url, &tom, large.clone()).await.unwrap();
    user.text("campaign approve 1");
    call_as(&server.url, &sam, large).await.unwrap();
}
