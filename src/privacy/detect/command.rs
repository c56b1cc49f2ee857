//! Credentials on a command line, where only the program says what a short flag means.

use super::name::Name;
use super::text::{argument, behind, first_line, is_among, is_word, range_of, run, tail};
use super::{Found, header};
use crate::model::SecretKind;

/// Where a flag has its secret.
#[derive(Clone, Copy)]
enum Secret {
    /// Right behind it, or in the next argument.
    Argument,
    /// Only right behind it: after a blank comes something else.
    Attached,
    /// In its argument, after the user's name and this character.
    AfterUser(char),
    Cookies,
    /// In the last argument of the command.
    Last,
    /// In what `echo` pipes into the command.
    Piped,
}

/// Flags, and the words of which one must come before them in the same command. Each flag starts
/// with one of the anchors.
#[rustfmt::skip]
const FLAGS: &[(&[&str], &str, Secret)] = &[
    (&["-u", "-U", "--user", "--proxy-user"], "curl curl.exe", Secret::AfterUser(':')),
    (&["-a", "--auth"], "http https xh", Secret::AfterUser(':')),
    (&["-U", "--user"], "smbclient rpcclient", Secret::AfterUser('%')),
    (&["-u"], "lftp", Secret::AfterUser(',')),
    (&["-b"], "curl", Secret::Cookies),
    (&["-p"], "mysql mysqldump mysqladmin mysqlimport mariadb mariadb-dump 7z 7za unrar rar", Secret::Attached),
    (&["-p"], "login sshpass mongo mongosh mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell twine", Secret::Argument),
    (&["-P"], "sqlcmd bcp zip unzip mosquitto_pub mosquitto_sub ipmitool", Secret::Argument),
    (&["-a"], "redis-cli valkey-cli", Secret::Argument),
    (&["-w"], "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami add-generic-password", Secret::Argument),
    (&["-k"], "openssl", Secret::Argument),
    (&["-N", "-P"], "ssh-keygen", Secret::Argument),
    (&["-b", "--body"], "secret", Secret::Argument),
    (&["-b", "-bc", "-cb", "-nb", "-Bbn", "-nbB", "-bB", "-Bb"], "htpasswd", Secret::Last),
    (&["-S"], "sudo", Secret::Piped),
    (&["--password-stdin", "--with-token"], "login", Secret::Piped),
];

/// Adds the secret of the flag that starts at `at`, after a blank.
pub(super) fn find(text: &str, at: usize, found: &mut Vec<Found>) {
    let (line, rest) = (command_line(&text[..at - 1]), &text[at..]);
    let is_given = |flag: &&&str| {
        rest.strip_prefix(**flag)
            .is_some_and(|after| flag.len() == 2 || !after.bytes().next().is_some_and(is_word))
    };
    for (flags, programs, secret) in FLAGS {
        if let Some(flag) = flags.iter().find(is_given)
            && runs(line, programs)
        {
            take(*secret, text, line, &rest[flag.len()..], found);
        }
    }
}

/// The end of `before` that is one line, with the lines that a backslash continues.
fn command_line(before: &str) -> &str {
    let near = tail(before, 600);
    let is_break = |&at: &usize| !near[..at].trim_end_matches('\r').ends_with('\\');
    &near[memchr::memrchr_iter(b'\n', near.as_bytes()).find(is_break).map_or(0, |at| at + 1)..]
}

/// Whether the last command of `line` is one of `programs`.
fn runs(line: &str, programs: &str) -> bool {
    let words = line
        .rsplit([' ', '\t', '\n'])
        .take_while(|word| !matches!(*word, "|" | "&&" | "||" | ";" | "ssh" | "scp"));
    let mut names = words.filter_map(|word| word.rsplit(['/', '"', '\'', '`', '(']).next());
    names.any(|name| is_among(programs, name))
}

fn take(secret: Secret, text: &str, line: &str, rest: &str, found: &mut Vec<Found>) {
    let next = argument(rest.trim_start_matches([' ', '=']));
    let value = match secret {
        Secret::Argument => Some(next),
        Secret::Attached => Some(argument(rest)),
        Secret::AfterUser(separator) => match next.split_once(separator) {
            // Some services take their key as the user, with no password.
            Some((user, "" | "x" | "X")) if Name::Token.fits(user) => Some(user),
            Some((_, "")) => Some(argument(behind(text, next))),
            pair => pair.map(|(_, password)| password),
        },
        Secret::Cookies => {
            let start = range_of(text, next).start;
            let cookies = header::cookies(next).into_iter().flatten();
            return found.extend(
                cookies
                    .map(|it| Found { range: start + it.range.start..start + it.range.end, ..it }),
            );
        }
        Secret::Last => {
            let command = run(first_line(rest), |byte| !b"|>;".contains(&byte));
            command
                .split(" &&")
                .next()
                .and_then(|it| it.split_whitespace().next_back())
                .map(argument)
        }
        Secret::Piped => line.rsplit_once('|').and_then(|(source, _)| {
            let (_, printed) = source.rsplit_once("echo ").or(source.rsplit_once("printf "))?;
            Some(argument(printed.trim_start_matches("-n ").trim_start_matches("'%s' ")))
        }),
    };
    // A port mapping and the next flag are no passwords.
    let is_other = |value: &str| {
        value.starts_with('-')
            || value.split_once(':').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
    };
    let value = value.filter(|value| !is_other(value) && Name::Password.fits(value));
    found.extend(value.map(|value| Found::new(SecretKind::NamedValue, text, value)));
}

#[cfg(test)]
mod tests {
    use super::super::{Check, anchors};
    use super::FLAGS;

    #[test]
    fn each_flag_starts_with_an_anchor() {
        for flag in FLAGS.iter().flat_map(|(flags, ..)| *flags) {
            let spelled = format!(" {}", flag.to_ascii_lowercase());
            let leads_here =
                |(word, check)| matches!(check, Check::Flag) && spelled.starts_with(word);
            assert!(anchors().any(leads_here), "{flag}");
        }
    }
}
