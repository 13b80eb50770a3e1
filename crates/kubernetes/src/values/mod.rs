//! The value types of options, each with its own syntax and definition of equality.

mod cidr;
mod fingerprint;
mod modes;
mod names;
mod pod;
mod quantity;
mod selector;
mod size;

use slipway_module::schema::Format;

pub use self::{
    cidr::Cidr,
    fingerprint::{fingerprint, sha256_prefix},
    modes::{AccessMode, AccessModes, VolumeMode, check_access_modes},
    names::{
        AbsolutePath, Annotations, ClassName, Host, Image, IpAddress, LabelKey, LabelValue, Labels,
        MountOption, Name, NamespaceName, Provisioner, Release,
    },
    pod::{Affinity, PullPolicy, Resources, Toleration, escape_variables},
    selector::{NodeAffinity, Selector, TopologyTerm},
    size::Size,
};

pub const FORMATS: &[Format] = &[
    Size::FORMAT,
    Cidr::FORMAT,
    Name::FORMAT,
    NamespaceName::FORMAT,
    ClassName::FORMAT,
    LabelKey::FORMAT,
    LabelValue::FORMAT,
    names::AnnotationKey::FORMAT,
    Provisioner::FORMAT,
    AbsolutePath::FORMAT,
    MountOption::FORMAT,
    Image::FORMAT,
    Host::FORMAT,
    IpAddress::FORMAT,
    Release::FORMAT,
    quantity::QuantityText::FORMAT,
];
