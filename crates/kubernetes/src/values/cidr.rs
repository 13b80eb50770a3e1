//! IP address ranges.

use std::net::IpAddr;

use ipnet::IpNet;
use slipway_module::checked_string;

checked_string!(
    Cidr,
    "address range",
    |text| parse(text).is_some(),
    "Write it like 192.0.2.0/24, or give a single address."
);

impl Cidr {
    pub fn range(&self) -> IpNet {
        parse(self).expect("a Cidr was checked")
    }
}

fn parse(text: &str) -> Option<IpNet> {
    let one_address = || text.parse::<IpAddr>().ok().map(IpNet::from);
    text.parse::<IpNet>().ok().map(|range| range.trunc()).or_else(one_address)
}
