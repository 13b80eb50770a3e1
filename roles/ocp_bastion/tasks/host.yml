---
- name: Set the host's name
  ansible.builtin.hostname:
    name: "{{ __ocp_bastion_self.name }}"
    use: systemd

# So that the installer finds the API, whichever name server the host has.
- name: Name the cluster in the hosts file
  ansible.builtin.blockinfile:
    path: /etc/hosts
    marker: "# {mark} slipway.infra.ocp_bastion"
    block: |
      {{ __ocp_bastion_self.ip }} {{ __ocp_bastion_self.name }}
      {{ __ocp_bastion.bastions[0].ip }} registry.{{ __ocp_bastion.zone }}
      {% for name in ['api', 'api-int', 'console-openshift-console.apps', 'oauth-openshift.apps'] %}
      {{ __ocp_bastion.service_ip }} {{ name }}.{{ __ocp_bastion.zone }}
      {% endfor %}

- name: Make the role's own folders
  ansible.builtin.file:
    path: "{{ __ocp_bastion_folder }}"
    state: directory
    mode: "0755"
  loop: [/etc/slipway, /var/lib/slipway, /etc/cloud/cloud.cfg.d]
  loop_control:
    loop_var: __ocp_bastion_folder

- name: Keep cloud-init from undoing both at a boot
  ansible.builtin.copy:
    dest: /etc/cloud/cloud.cfg.d/90-slipway.cfg
    content: "preserve_hostname: true\nmanage_etc_hosts: false\n"
    mode: "0644"

- name: Use the proxy
  when: __ocp_bastion_proxy_url | length > 0
  diff: false
  block:
    - name: Give it to root's shells
      ansible.builtin.copy:
        dest: /etc/profile.d/slipway-proxy.sh
        content: |
          export http_proxy={{ __ocp_bastion_proxy_url | quote }} https_proxy={{ __ocp_bastion_proxy_url | quote }}
          export no_proxy=localhost,127.0.0.1,.{{ __ocp_bastion.zone }}
        mode: "0600"

    - name: Give it to apt
      when: ansible_facts.os_family == 'Debian'
      ansible.builtin.copy:
        dest: /etc/apt/apt.conf.d/90slipway-proxy
        content: |
          Acquire::http::Proxy "{{ __ocp_bastion_proxy_url }}";
        mode: "0600"

# A cloud image comes without the lists.
- name: Fetch Debian's lists of packages, if a daemon is missing
  when: ansible_facts.os_family == 'Debian'
  ansible.builtin.command:
    argv: >-
      {{ ['sh', '-c', 'dpkg --status "$@" > /dev/null 2>&1 || apt-get update', '-']
         + __ocp_bastion_services | map(attribute='packages') | flatten }}
  register: __ocp_bastion_lists
  changed_when: __ocp_bastion_lists.stdout | length > 0
