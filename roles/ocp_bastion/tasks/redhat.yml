---
- name: Set or remove the proxy for dnf
  when: __ocp_bastion.settings.proxy.url | length > 0 or __ocp_bastion.settings.drops_proxy
  ansible.builtin.lineinfile:
    path: /etc/dnf/dnf.conf
    regexp: ^proxy *=
    insertafter: ^\[main\]
    line: proxy={{ __ocp_bastion.settings.proxy.url }}
    state: "{{ 'absent' if __ocp_bastion.settings.drops_proxy else 'present' }}"
    mode: "0600"
  no_log: true

- name: Look for subscription-manager's config, which RHEL's rebuilds lack
  ansible.builtin.stat:
    path: /etc/rhsm/rhsm.conf
  register: __ocp_bastion_rhsm

- name: Set or remove the proxy for subscription-manager
  when:
    - __ocp_bastion_rhsm.stat.exists
    - __ocp_bastion.settings.proxy.url | length > 0 or __ocp_bastion.settings.drops_proxy
  ansible.builtin.lineinfile:
    path: /etc/rhsm/rhsm.conf
    regexp: ^proxy_{{ __ocp_bastion_proxy_key }} *=
    insertafter: ^\[server\]
    line: proxy_{{ __ocp_bastion_proxy_key }} = {{ __ocp_bastion.settings.proxy[__ocp_bastion_proxy_key | replace('hostname', 'server')] }}
    mode: "0600"
  loop: [hostname, port, user, password]
  loop_control:
    loop_var: __ocp_bastion_proxy_key
  no_log: true

- name: Register with Red Hat
  when: ocp_bastion_rhel_subscription_username | default('', true) | length > 0 or ocp_bastion_rhel_subscription_org | default('', true) | string | length > 0
  block:
    - name: Check whether the host is registered
      ansible.builtin.command:
        argv: [subscription-manager, identity]
      check_mode: false
      changed_when: false
      failed_when: false
      register: __ocp_bastion_identity

    - name: Register the host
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

    - name: Report a failed registration, without the password
      when: __ocp_bastion_registration.rc | default(0) != 0
      ansible.builtin.fail:
        msg: "Cannot register with Red Hat: {{ __ocp_bastion_registration.stderr | default('subscription-manager is missing') }}"

# Installing the daemons pulls in a newer OpenSSL, which makes the image's older sshd refuse every connection.
- name: Update OpenSSH with its libraries, if a daemon is missing
  ansible.builtin.command:
    argv: "{{ ['sh', '-s', __ocp_bastion_mode] + __ocp_bastion.packages }}"
    stdin: |
      mode=$1 && shift
      rpm --quiet --query "$@" && exit
      echo changed
      [ "$mode" = check ] || dnf --assumeyes --quiet upgrade 'openssh*' openssl-libs < /dev/null
  check_mode: false
  register: __ocp_bastion_openssh
  changed_when: __ocp_bastion_openssh.stdout | length > 0

- name: Let haproxy use any port under SELinux
  ansible.builtin.command:
    argv: [sh, -s, "{{ __ocp_bastion_mode }}"]
    stdin: |
      selinuxenabled && [ "$(getsebool haproxy_connect_any)" = 'haproxy_connect_any --> off' ] || exit 0
      echo changed
      [ "$1" = check ] || setsebool -P haproxy_connect_any on
  check_mode: false
  register: __ocp_bastion_selinux
  changed_when: __ocp_bastion_selinux.stdout | length > 0
