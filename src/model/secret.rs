//! The secrets that were found in a report, as plain data. Finding and hiding them is `privacy`'s job.

use std::fmt;

/// Secrets in the order in which they were found, which gives their placeholders their numbers.
#[derive(Clone, Default)]
pub(crate) struct SecretList(pub Vec<Secret>);

#[derive(Clone)]
pub(crate) struct Secret {
    pub value: String,
    pub kind: SecretKind,
    /// It is replaced wherever it occurs, even with nothing around it to mark it as a secret.
    pub is_hidden_everywhere: bool,
}

/// Says how many, and never what.
impl fmt::Debug for SecretList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} secrets", self.0.len())
    }
}

/// What a hidden value seems to be. The names appear in placeholders and in the manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SecretKind {
    ModelProviderKey,
    GithubToken,
    AwsKey,
    GoogleKey,
    SlackToken,
    StripeKey,
    /// Any other vendor's token.
    ServiceToken,
    /// The part of a URL that lets anyone post to it.
    Webhook,
    Jwt,
    PrivateKey,
    BearerToken,
    UrlPassword,
    Cookie,
    /// A value that is recognised by its context, such as `password=` or `mysql -p`.
    NamedValue,
    Email,
    /// The user's name in the path of a home folder.
    HomeFolder,
}

impl SecretKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::ModelProviderKey => "model-provider-key",
            Self::GithubToken => "github-token",
            Self::AwsKey => "aws-key",
            Self::GoogleKey => "google-key",
            Self::SlackToken => "slack-token",
            Self::StripeKey => "stripe-key",
            Self::ServiceToken => "service-token",
            Self::Webhook => "webhook",
            Self::Jwt => "jwt",
            Self::PrivateKey => "private-key",
            Self::BearerToken => "bearer-token",
            Self::UrlPassword => "url-password",
            Self::Cookie => "cookie",
            Self::NamedValue => "named-value",
            Self::Email => "email",
            Self::HomeFolder => "home-folder",
        }
    }
}
