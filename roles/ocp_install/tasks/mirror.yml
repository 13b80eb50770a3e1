---
- name: Write the pull secret, including the mirror registry's credentials
  ansible.builtin.copy:
    dest: "{{ __ocp_install.draft }}/pull-secret.json"
    content: "{{ __ocp_install_new.input.pull_secret | to_json }}"
    mode: "0600"
  no_log: true

- name: Mirror the release, and extract its installer
  vars:
    __ocp_install_release: quay.io/openshift-release-dev/{{ ocp_install_ocp_release_name }}:{{ ocp_install_ocp_release_tag }}
  ansible.builtin.command:
    argv: >-
      {{ ['sh', '-c', '[ ! -r "$0" ] || . "$0"; exec "$@"', '/etc/profile.d/slipway-proxy.sh',
          '/usr/local/bin/oc', 'adm', 'release'] + __ocp_install_subcommand + ['--registry-config=' ~ __ocp_install.draft ~ '/pull-secret.json'] }}
    expand_argument_vars: false
  environment:
    SSL_CERT_DIR: /etc/slipway/registry/trust
  changed_when: true
  loop:
    - - mirror
      - --from={{ __ocp_install_release }}
      - --to={{ __ocp_install_new.input.mirror }}
      - --to-release-image={{ __ocp_install_new.input.mirror }}:{{ ocp_install_ocp_release_tag }}
    - [extract, --command=openshift-install, "--to={{ __ocp_install.draft }}", "{{ __ocp_install_release }}"]
  loop_control:
    loop_var: __ocp_install_subcommand
    label: "{{ __ocp_install_subcommand[0] }}"
