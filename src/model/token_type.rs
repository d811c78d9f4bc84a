//! What a place's `tokenClass` says about its values.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TokenType {
    #[default]
    Any,
    Boolean,
    Integer {
        least: Option<i64>,
    },
    Calendar(Calendar),
}

/// XPath takes none of these for a number, so no `<` or `>` between them is ever true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Calendar {
    Date,
    Time,
    DateTime,
}

impl Calendar {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Date => "a date",
            Self::Time => "a time of day",
            Self::DateTime => "a date with a time",
        }
    }

    pub fn spell(self, moment: jiff::civil::DateTime) -> String {
        match self {
            Self::Date => moment.date().to_string(),
            Self::Time => moment.time().to_string(),
            Self::DateTime => moment.to_string(),
        }
    }

    /// Different ones, the plainest first.
    pub fn samples(self) -> impl Iterator<Item = String> {
        let step = jiff::Span::new().hours(25).seconds(1);
        jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0).series(step).map(move |moment| self.spell(moment))
    }
}
