---
- name: Set the host's name
  ansible.builtin.hostname:
    name: "{{ __ocp_bastion.host.name }}"
    use: systemd

# This lets the installer resolve the API's name, whichever DNS server the host uses.
- name: Add the cluster's names to /etc/hosts
  ansible.builtin.blockinfile:
    path: /etc/hosts
    marker: "# {mark} slipway.infra.ocp_bastion"
    block: |
      {{ __ocp_bastion.host.ip }} {{ __ocp_bastion.host.name }}
      {{ __ocp_bastion.bastions[0].ip }} registry.{{ __ocp_bastion.zone }}
      {% for name in ['api', 'api-int', 'console-openshift-console.apps', 'oauth-openshift.apps'] %}
      {{ __ocp_bastion.service_ip }} {{ name }}.{{ __ocp_bastion.zone }}
      {% endfor %}

- name: Create the role's directories
  ansible.builtin.file:
    path: "{{ __ocp_bastion_folder }}"
    state: directory
    mode: "0755"
  loop: [/etc/slipway, /var/lib/slipway, /etc/cloud/cloud.cfg.d, /etc/sysctl.d]
  loop_control:
    loop_var: __ocp_bastion_folder

- name: Stop cloud-init from resetting the host name and /etc/hosts at boot
  ansible.builtin.copy:
    dest: /etc/cloud/cloud.cfg.d/90-slipway.cfg
    content: "preserve_hostname: true\nmanage_etc_hosts: false\n"
    mode: "0644"

- name: Use the proxy
  when: __ocp_bastion.settings.proxy.url | length > 0
  diff: false
  block:
    - name: Set the proxy for root's shells
      ansible.builtin.copy:
        dest: /etc/profile.d/slipway-proxy.sh
        content: |
          export http_proxy={{ __ocp_bastion.settings.proxy.url | quote }} https_proxy={{ __ocp_bastion.settings.proxy.url | quote }}
          export no_proxy=localhost,127.0.0.1,.{{ __ocp_bastion.zone }}
        mode: "0600"

    - name: Set the proxy for apt
      when: ansible_facts.os_family == 'Debian'
      ansible.builtin.copy:
        dest: /etc/apt/apt.conf.d/90slipway-proxy
        content: |
          Acquire::http::Proxy "{{ __ocp_bastion.settings.proxy.url }}";
        mode: "0600"

- name: Stop using the proxy
  when: __ocp_bastion.settings.drops_proxy
  ansible.builtin.file:
    path: "{{ __ocp_bastion_proxy_file }}"
    state: absent
  loop: [/etc/profile.d/slipway-proxy.sh, /etc/apt/apt.conf.d/90slipway-proxy]
  loop_control:
    loop_var: __ocp_bastion_proxy_file
