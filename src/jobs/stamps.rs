//! Dates, times and ids that a scheduler adds to a job's name for each run.

use std::sync::LazyLock;

use regex::Regex;

const SEPARATORS: [char; 3] = ['-', '_', '.'];
/// With `_` for any separator.
const STAMP: &str = r"(?x-u:
    (19|20)\d\d _? (0[1-9]|1[0-2]) _? (0[1-9]|[12]\d|3[01])             # 2027-01-02, and perhaps
    ( (_|[tT])? [0-2]\d ( _? [0-5]\d ( _? [0-5]\d ( _? \d{3,9} )? )? )? # t03-00-00
      ( [zZ] | _ [01]\d _? [03]0 )? )?                                  # in some zone
  | (19|20)\d\d _ (0[1-9]|1[0-2])                                       # 2027-01
  | [0-3]\d _ [0-3]\d _ (19|20)\d\d                                     # 02-01-2027
  | [0-2]\d _ [0-5]\d _ [0-5]\d                                         # 03-00-00
  | 1\d{9} (\d{3}){0,3}                                                 # since 1970
  | [[:xdigit:]]{8} ( _ [[:xdigit:]]{4} ){3} _ [[:xdigit:]]{12}         # a UUID
)";

/// A name that is nothing but a stamp, one that ends with one, and one that starts with one.
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [format!("^{STAMP}$"), format!("_{STAMP}$"), format!("^{STAMP}_")]
        .map(|pattern| Regex::new(&pattern.replace('_', "[-_.]")).expect("the pattern is valid"))
});

/// `None` if nothing else would be left.
pub(super) fn strip(mut name: &str) -> Option<&str> {
    let [whole, last, first] = &*PATTERNS;
    while name.contains(|c: char| c.is_ascii_digit()) {
        if whole.is_match(name) || is_hex_id(name) {
            return None;
        }
        let rest = last
            .find(name)
            .map(|stamp| &name[..stamp.start()])
            .or_else(|| first.find(name).map(|stamp| &name[stamp.end()..]))
            .or_else(|| name.rsplit_once(SEPARATORS).filter(|it| is_hex_id(it.1)).map(|it| it.0))
            .or_else(|| name.split_once(SEPARATORS).filter(|it| is_hex_id(it.0)).map(|it| it.1));
        let Some(rest) = rest else { break };
        name = rest.trim_matches(SEPARATORS);
    }
    name.contains(char::is_alphabetic).then_some(name)
}

/// Eight digits may be a customer's number, and eight letters a word.
fn is_hex_id(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_mixed = (1..word.len()).contains(&digits);
    word.len() >= if is_mixed { 8 } else { 16 } && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
