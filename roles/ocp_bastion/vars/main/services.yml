---
__ocp_bastion_systems:
  Debian:
    bind: {packages: [bind9], config: /etc/bind/named.conf, zones: /etc/bind, cache: /var/cache/bind}
    chrony: {unit: chrony, config: /etc/chrony/chrony.conf}
    dhcp:
      unit: isc-dhcp-server
      packages: [isc-dhcp-server]
      files: [{src: isc-dhcp-server, dest: /etc/default/isc-dhcp-server}]
    nfs_packages: [nfs-kernel-server, e2fsprogs]
    registry: {packages: [docker-registry, apache2-utils, openssl], files: []}
    registry_group: docker-registry
    tools: [ca-certificates, curl, procps, tar]
    web_packages: [nginx-light]
    web_user: www-data
  RedHat:
    bind: {packages: [bind, bind-utils], config: /etc/named.conf, zones: /var/named, cache: /var/named}
    chrony: {unit: chronyd, config: /etc/chrony.conf}
    dhcp: {unit: dhcpd, packages: [dhcp-server], files: []}
    nfs_packages: [nfs-utils, e2fsprogs]
    registry:
      packages: [podman, httpd-tools, openssl]
      files: [{src: docker-registry.service, dest: /etc/systemd/system/docker-registry.service}]
    registry_group: root
    tools: [procps-ng, tar]
    web_packages: [nginx]
    web_user: nginx

__ocp_bastion_os: "{{ __ocp_bastion_systems[ansible_facts.os_family] }}"

# The role's scripts print each change, and with `check` make none.
__ocp_bastion_mode: "{{ 'check' if ansible_check_mode else 'run' }}"

__ocp_bastion_zones: >-
  {%- set zones = [] -%}
  {%- for zone in __ocp_bastion.zones -%}
  {%-   set _ = zones.append(zone | combine({
          'src': 'zone', 'dest': __ocp_bastion_os.bind.zones ~ '/' ~ zone.name ~ '.zone', 'check': 'named-checkzone ' ~ zone.name,
        })) -%}
  {%- endfor -%}
  {{ zones }}

# These need no package.
__ocp_bastion_host_units:
  - unit: systemd-sysctl
    files: [{src: sysctl.conf, dest: /etc/sysctl.d/90-slipway.conf}]
  - unit: slipway-host
    files: [{src: slipway-host.service, dest: /etc/systemd/system/slipway-host.service}]

# In the order in which they start. nginx gives up port 80 before haproxy takes it.
# A daemon counts as started once it listens on its `ports`. firewalld opens those, and its `openings`.
__ocp_bastion_every_service:
  - unit: named
    packages: "{{ __ocp_bastion_os.bind.packages }}"
    files: "{{ __ocp_bastion_zones + [{'src': 'named.conf', 'dest': __ocp_bastion_os.bind.config, 'check': 'named-checkconf -z'}] }}"
    openings: [service=dns]
  - unit: "{{ __ocp_bastion_os.dhcp.unit }}"
    packages: "{{ __ocp_bastion_os.dhcp.packages }}"
    files: "{{ [{'src': 'dhcpd.conf', 'dest': '/etc/dhcp/dhcpd.conf', 'check': 'dhcpd -t -cf'}] + __ocp_bastion_os.dhcp.files }}"
    openings: [service=dhcp]
  - unit: nginx
    packages: "{{ __ocp_bastion_os.web_packages }}"
    files: [{src: nginx.conf, dest: /etc/nginx/nginx.conf, check: nginx -t -c}]
    ports: [8080]
  - unit: haproxy
    action: reload-or-restart
    packages: [haproxy]
    files: [{src: haproxy.cfg, dest: /etc/haproxy/haproxy.cfg, check: haproxy -c -f}]
    ports: [6443, 22623, 80, 443]
  - unit: keepalived
    wanted: "{{ __ocp_bastion.vip | length > 0 }}"
    action: reload-or-restart
    packages: [keepalived]
    files: [{src: keepalived.conf, dest: /etc/keepalived/keepalived.conf, check: keepalived --config-test --use-file}]
    openings: [protocol=vrrp]
  - unit: squid
    wanted: "{{ __ocp_bastion.settings.has_squid }}"
    action: reload-or-restart
    packages: [squid]
    files: [{src: squid.conf, dest: /etc/squid/squid.conf, check: squid -k parse -d0 -f, secret: true}]
    ports: [3128]
  - unit: "{{ __ocp_bastion_os.chrony.unit }}"
    wanted: "{{ __ocp_bastion.settings.has_chrony }}"
    packages: [chrony]
    files: [{src: chrony.conf, dest: "{{ __ocp_bastion_os.chrony.config }}", check: chronyd -p -f}]
    openings: [service=ntp]
  - unit: nfs-server
    wanted: "{{ __ocp_bastion.offer.nfs is not none }}"
    action: reload-or-restart
    packages: "{{ __ocp_bastion_os.nfs_packages }}"
    files: [{src: exports, dest: /etc/exports.d/slipway.exports}]
    openings: [service=nfs]
  - unit: docker-registry
    wanted: "{{ __ocp_bastion.offer.registry is not none }}"
    packages: "{{ __ocp_bastion_os.registry.packages }}"
    files: "{{ [{'src': 'registry.yml', 'dest': '/etc/docker/registry/config.yml'}] + __ocp_bastion_os.registry.files }}"
    ports: [5000]

__ocp_bastion_wanted_services: >-
  {{ __ocp_bastion_every_service | zip(__ocp_bastion_every_service | map(attribute='wanted', default=true) | map('bool'))
     | selectattr(1) | map('first') | list }}
__ocp_bastion_packages: "{{ __ocp_bastion_os.tools + __ocp_bastion_services | map(attribute='packages') | flatten }}"
__ocp_bastion_openings: >-
  {{ __ocp_bastion_services | map(attribute='openings', default=[]) | flatten
     + ['port='] | product(__ocp_bastion_services | map(attribute='ports', default=[]) | flatten, ['/tcp']) | map('join') | list }}
