use std::borrow::Cow;

/// A game's tag pairs in the order of the file.
#[derive(Debug, Clone, Default)]
pub struct Tags {
    /// Names and values end to end, which spares an import two allocations for every tag.
    text: String,
    /// Where each name starts, where its value starts, and where that ends.
    spans: Vec<[usize; 3]>,
}

impl Tags {
    /// The first value under this name, whatever its case.
    pub fn get(&self, name: &str) -> Option<&str> {
        let named = |&&[start, middle, _]: &&[usize; 3]| {
            self.text.as_bytes()[start..middle].eq_ignore_ascii_case(name.as_bytes())
        };
        self.spans
            .iter()
            .find(named)
            .map(|&[_, middle, end]| &self.text[middle..end])
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &str)> {
        self.spans
            .iter()
            .map(|&[start, middle, end]| (&self.text[start..middle], &self.text[middle..end]))
    }

    /// The length in bytes of all names and values together.
    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn push(&mut self, tag: &RawTag) {
        if self.spans.is_empty() {
            self.spans.reserve(24);
            self.text.reserve(512);
        }
        let start = self.text.len();
        self.text.push_str(tag.name);
        let middle = self.text.len();
        let value = text_of(tag.value);
        let mut rest = &*value;
        while let Some((before, after)) = rest.split_once('\\') {
            self.text.push_str(before);
            let escaped = after.starts_with(['"', '\\']);
            self.text.push_str(if escaped { &after[..1] } else { "\\" });
            rest = &after[usize::from(escaped)..];
        }
        self.text.push_str(rest);
        self.spans.push([start, middle, self.text.len()]);
    }
}

/// A tag pair as it stands in the file.
pub(super) struct RawTag<'a> {
    pub name: &'a str,
    pub value: &'a [u8],
    /// The bytes that it takes up.
    pub length: usize,
}

impl RawTag<'_> {
    /// Reads `[Name "value"]`, in which a quote need not be escaped unless a bracket follows it.
    ///
    /// One that opens a line may have lost its quotes or its bracket, and then takes the whole line.
    pub(super) fn parse(text: &[u8], opens_line: bool) -> Option<RawTag<'_>> {
        let (name, rest) = split_name(text)?;
        if let Some(quoted) = rest.strip_prefix(b"\"") {
            let mut at = 0;
            while let Some(found) = quoted
                .get(at..)
                .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
            {
                at += found + 1;
                if quoted[at - 1] == b'\\' {
                    at += 1;
                } else if let Some(after) = quoted[at..].trim_ascii_start().strip_prefix(b"]") {
                    return Some(RawTag {
                        name,
                        value: &quoted[..at - 1],
                        length: text.len() - after.len(),
                    });
                }
            }
        } else if !opens_line {
            return None;
        }
        let mut value = rest;
        while let [b'"' | b'\'', inner @ ..] | [inner @ .., b'"' | b'\'' | b']' | b' '] = value {
            value = inner;
        }
        Some(RawTag {
            name,
            value,
            length: text.len(),
        })
    }

    /// Whether this text opens like a tag, as opposed to `[%clk 0:05:00]` or a remark in brackets.
    pub(super) fn opens(text: &[u8]) -> bool {
        split_name(text).is_some_and(|(_, rest)| rest.starts_with(b"\""))
    }
}

/// The PGN standard says Latin-1, and most files are in UTF-8. A tag is too short to tell Latin-1 from its neighbours,
/// so the decoder is told to expect a western language.
fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = chardetng::EncodingDetector::new();
    detector.feed(bytes, true);
    detector.guess(Some(b"fr"), true).decode(bytes).0
}

fn split_name(text: &[u8]) -> Option<(&str, &[u8])> {
    let text = text.strip_prefix(b"[")?.trim_ascii_start();
    let length = text
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte))
        .count();
    let (name, rest) = text.split_at(length);
    name.first().filter(|letter| letter.is_ascii_alphabetic())?;
    Some((std::str::from_utf8(name).ok()?, rest.trim_ascii_start()))
}
