//! A table of a resource's fields: how each one is compared, and whether it can be changed.
//!
//! The table describes a struct of `Option`s. The same struct holds what a task requests (`None`
//! means "leave unchanged") and what the server has (`None` means "not set").

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::text;

/// Field values keyed by option name, which is how the user knows them.
pub type View = serde_json::Map<String, Value>;

/// Whether a field of an existing resource can be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mutability {
    InPlace,
    /// Can be set in place while it has no value, and is immutable afterwards.
    SetOnce,
    /// Can be changed only by recreating the resource.
    Immutable,
}

/// One row of a table. Write tables with [`fields!`](crate::fields!).
pub struct Field<S> {
    pub name: &'static str,
    pub mutability: Mutability,
    pub show: fn(&S) -> Value,
    pub differs: fn(current: &S, wanted: &S) -> bool,
    pub copy: fn(into: &mut S, from: &S),
}

/// Implements [`Settings`]. A field compares with `==` unless it names a function after `by`.
/// Leaving a field of the struct out of the table is a compile error.
///
/// ```
/// # use slipway_module::{fields, fields::{Settings, same_members}};
/// #[derive(Clone, Default)]
/// struct Disk {
///     zone: Option<String>,
///     tags: Option<Vec<String>>,
/// }
/// fields!(Disk {
///     zone: Immutable,
///     tags: InPlace by same_members,
/// });
///
/// let current = Disk { zone: Some("a".into()), tags: Some(vec!["x".into(), "y".into()]) };
/// let wanted = Disk { zone: None, tags: Some(vec!["y".into(), "x".into()]) };
/// assert!(current.differences(&wanted).is_empty());
/// ```
#[macro_export]
macro_rules! fields {
    ($settings:ident { $($name:ident: $mutability:ident $(by $same:path)?),+ $(,)? }) => {
        impl $crate::fields::Settings for $settings {
            const FIELDS: &'static [$crate::fields::Field<Self>] = {
                let _every_field_has_a_row = |$settings { $($name: _),+ }: &Self| ();
                &[$($crate::fields::Field {
                    name: stringify!($name),
                    mutability: $crate::fields::Mutability::$mutability,
                    show: |settings| $crate::fields::show(&settings.$name),
                    differs: |current, wanted| match (&current.$name, &wanted.$name) {
                        (_, None) => false,
                        (None, Some(_)) => true,
                        (Some(current), Some(wanted)) => {
                            !$crate::fields!(@same $($same)?)(current, wanted)
                        }
                    },
                    copy: |into, from| into.$name.clone_from(&from.$name),
                }),+]
            };
        }
    };
    (@same) => { PartialEq::eq };
    (@same $same:path) => { $same };
}

pub trait Settings: Clone + Default + 'static {
    const FIELDS: &'static [Field<Self>];

    /// The fields that have a value.
    fn view(&self) -> View {
        let fields = Self::FIELDS.iter().map(|field| (field.name.to_owned(), (field.show)(self)));
        fields.filter(|(_, value)| !value.is_null()).collect()
    }

    /// The fields for which `wanted` has a value that is not equivalent to the current one.
    fn differences(&self, wanted: &Self) -> Vec<Difference> {
        let differing = Self::FIELDS.iter().filter(|field| (field.differs)(self, wanted));
        differing
            .map(|field| {
                let current = (field.show)(self);
                let in_place = match field.mutability {
                    Mutability::InPlace => true,
                    Mutability::SetOnce => current.is_null(),
                    Mutability::Immutable => false,
                };
                Difference { field: field.name, current, wanted: (field.show)(wanted), in_place }
            })
            .collect()
    }

    /// These settings with every difference applied. Equivalent fields keep their current spelling.
    fn updated(&self, wanted: &Self) -> Self {
        with_differing(self.clone(), self, wanted)
    }

    /// These settings, with unset fields filled in from `defaults`.
    fn or(&self, defaults: &Self) -> Self {
        let mut filled = self.clone();
        for field in Self::FIELDS.iter().filter(|field| (field.show)(self).is_null()) {
            (field.copy)(&mut filled, defaults);
        }
        filled
    }

    /// Only the fields that differ, with their wanted values.
    fn changes(&self, wanted: &Self) -> Self {
        with_differing(Self::default(), self, wanted)
    }
}

fn with_differing<S: Settings>(mut base: S, current: &S, wanted: &S) -> S {
    for field in S::FIELDS.iter().filter(|field| (field.differs)(current, wanted)) {
        (field.copy)(&mut base, wanted);
    }
    base
}

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub field: &'static str,
    pub current: Value,
    pub wanted: Value,
    pub in_place: bool,
}

impl Difference {
    /// A difference in a field that no table declares.
    pub fn in_place(field: &'static str, current: Value, wanted: Value) -> Self {
        Self { field, current, wanted, in_place: true }
    }

    /// The before and after of a diff.
    pub fn views(differences: &[Self]) -> (View, View) {
        differences
            .iter()
            .map(|Self { field, current, wanted, .. }| {
                (((*field).to_owned(), current.clone()), ((*field).to_owned(), wanted.clone()))
            })
            .unzip()
    }

    /// The changes that cannot be made in place, as `a from x to y and b from ...`.
    pub fn immutable(differences: &[Self]) -> Option<String> {
        let mut changes = differences.iter().filter(|change| !change.in_place).peekable();
        changes.peek().is_some().then(|| text::all_of(changes))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (current, wanted) = (text::value(&self.current), text::value(&self.wanted));
        write!(f, "{} from {current} to {wanted}", self.field)
    }
}

/// A field's value for a diff, without the sub-options that are not set.
pub fn show<T: Serialize>(field: &T) -> Value {
    let mut value = serde_json::json!(field);
    remove_nulls(&mut value);
    value
}

pub fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

/// Compares lists in which order and repetition mean nothing.
pub fn same_members<T: PartialEq>(current: &[T], wanted: &[T]) -> bool {
    current.iter().all(|item| wanted.contains(item))
        && wanted.iter().all(|item| current.contains(item))
}

/// Compares two structs of sub-options, ignoring the sub-options that the task omits.
pub fn same_where_given<T: Serialize>(current: &T, wanted: &T) -> bool {
    let current = show(current);
    show(wanted).as_object().into_iter().flatten().all(|(name, value)| current[name] == *value)
}
