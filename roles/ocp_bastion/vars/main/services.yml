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

# The cluster's zone, and a reverse one for each /24 that holds one of its hosts.
__ocp_bastion_zones: >-
  {%- set zones, folder = [], __ocp_bastion_os.bind.zones -%}
  {%- set addresses = (__ocp_bastion.bastions + __ocp_bastion.nodes) | map(attribute='ip') | list + [__ocp_bastion.service_ip] -%}
  {%- for prefix in [''] + addresses | map('regex_replace', '[0-9]+$', '') | unique | sort -%}
  {%-   set name = (prefix.split('.')[2::-1] + ['in-addr.arpa']) | join('.') if prefix else __ocp_bastion.zone -%}
  {%-   set _ = zones.append({
          'name': name, 'prefix': prefix, 'src': 'zone', 'dest': folder ~ '/' ~ name ~ '.zone', 'check': 'named-checkzone ' ~ name,
        }) -%}
  {%- endfor -%}
  {{ zones }}

# In the order in which they start. nginx gives up port 80 before haproxy takes it.
# A daemon counts as started once it listens on its `ports`. firewalld opens those, and its `openings`.
__ocp_bastion_every_service:
  - unit: systemd-sysctl
    packages: "{{ __ocp_bastion_os.tools }}"
    files: [{src: sysctl.conf, dest: /etc/sysctl.d/90-slipway.conf}]
  - unit: slipway-host
    packages: []
    files: [{src: slipway-host.service, dest: /etc/systemd/system/slipway-host.service}]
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
    wanted: "{{ ocp_bastion_setup_squid_proxy }}"
    action: reload-or-restart
    packages: [squid]
    files: [{src: squid.conf, dest: /etc/squid/squid.conf, check: squid -k parse -d0 -f, secret: true}]
    ports: [3128]
  - unit: "{{ __ocp_bastion_os.chrony.unit }}"
    wanted: "{{ ocp_bastion_chrony_config }}"
    packages: [chrony]
    files: [{src: chrony.conf, dest: "{{ __ocp_bastion_os.chrony.config }}", check: chronyd -p -f}]
    openings: [service=ntp]
  - unit: nfs-server
    wanted: "{{ __ocp_bastion_has_nfs }}"
    action: reload-or-restart
    packages: "{{ __ocp_bastion_os.nfs_packages }}"
    files: [{src: exports, dest: /etc/exports.d/slipway.exports}]
    openings: [service=nfs]
  - unit: docker-registry
    wanted: "{{ __ocp_bastion_has_registry }}"
    packages: "{{ __ocp_bastion_os.registry.packages }}"
    files: "{{ [{'src': 'registry.yml', 'dest': '/etc/docker/registry/config.yml'}] + __ocp_bastion_os.registry.files }}"
    ports: [5000]

__ocp_bastion_wanted_services: >-
  {%- set wanted = [] -%}
  {%- for service in __ocp_bastion_every_service if service.wanted | default(true) | bool -%}
  {%-   set _ = wanted.append(service) -%}
  {%- endfor -%}
  {{ wanted }}
