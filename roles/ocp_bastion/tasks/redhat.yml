---
- name: Give dnf the proxy
  when: __ocp_bastion_proxy_url | length > 0
  ansible.builtin.lineinfile:
    path: /etc/dnf/dnf.conf
    regexp: ^proxy *=
    insertafter: ^\[main\]
    line: proxy={{ __ocp_bastion_proxy_url }}
    mode: "0600"
  no_log: true

- name: Register with Red Hat
  when: ocp_bastion_rhel_subscription_username | default('', true) | length > 0 or ocp_bastion_rhel_subscription_org | default('', true) | string | length > 0
  block:
    - name: Give subscription-manager the proxy
      when: __ocp_bastion_proxy_url | length > 0
      ansible.builtin.lineinfile:
        path: /etc/rhsm/rhsm.conf
        regexp: ^proxy_{{ __ocp_bastion_proxy_key }} *=
        insertafter: ^\[server\]
        line: proxy_{{ __ocp_bastion_proxy_key }} = {{ __ocp_bastion_proxy[__ocp_bastion_proxy_key | replace('hostname', 'server')] }}
        mode: "0600"
      loop: [hostname, port, user, password]
      loop_control:
        loop_var: __ocp_bastion_proxy_key
      no_log: true

    - name: See whether the host is registered
      ansible.builtin.command:
        argv: [subscription-manager, identity]
      check_mode: false
      changed_when: false
      failed_when: false
      register: __ocp_bastion_identity

    - name: Register it
      when: __ocp_bastion_identity.rc != 0
      ansible.builtin.command:
        argv: >-
          {{ ['subscription-manager', 'register']
             + (['--username=' ~ ocp_bastion_rhel_subscription_username, '--password=' ~ ocp_bastion_rhel_subscription_password]
                if ocp_bastion_rhel_subscription_username | default('') else
                ['--org=' ~ ocp_bastion_rhel_subscription_org, '--activationkey=' ~ ocp_bastion_rhel_subscription_activationkey]) }}
        expand_argument_vars: false
      changed_when: true
      failed_when: false
      no_log: true
      register: __ocp_bastion_registration

    - name: Say why that failed, without the password
      when: __ocp_bastion_registration.rc | default(0) != 0
      ansible.builtin.fail:
        msg: "Cannot register with Red Hat: {{ __ocp_bastion_registration.stderr | default('subscription-manager is missing') }}"

- name: Let haproxy use any port under SELinux
  ansible.builtin.shell: |
    if selinuxenabled && [ "$(getsebool haproxy_connect_any)" = 'haproxy_connect_any --> off' ]; then
      setsebool -P haproxy_connect_any on && echo changed
    fi
  register: __ocp_bastion_selinux
  changed_when: __ocp_bastion_selinux.stdout == 'changed'

# Each daemon keeps outsiders out by itself.
- name: Open the daemons' ports, if firewalld runs
  ansible.builtin.shell: |
    firewall-cmd --quiet --state || exit 0
    firewall-cmd --quiet --permanent --query-{{ __ocp_bastion_rule }} && exit 0
    firewall-cmd --quiet --add-{{ __ocp_bastion_rule }} && firewall-cmd --quiet --permanent --add-{{ __ocp_bastion_rule }} && echo changed
  loop: >-
    {{ __ocp_bastion_services | map(attribute='openings', default=[]) | flatten
       + ['port='] | product(__ocp_bastion_services | map(attribute='ports', default=[]) | flatten, ['/tcp']) | map('join') | list }}
  loop_control:
    loop_var: __ocp_bastion_rule
  register: __ocp_bastion_opening
  changed_when: __ocp_bastion_opening.stdout == 'changed'
