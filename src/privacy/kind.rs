//! What a hidden value seems to be. The names stand in placeholders and in the manifest.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Kind {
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
    /// A value that its name or place gives away, as `password=` and `mysql -p` do.
    NamedValue,
    Email,
    /// The user's name in the path of a home folder.
    HomeFolder,
}

impl Kind {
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
