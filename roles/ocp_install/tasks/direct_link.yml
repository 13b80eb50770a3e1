---
- name: Read the cluster's proxy
  ansible.builtin.command:
    argv: "{{ __ocp_install_oc + ['get', 'proxies.config.openshift.io/cluster', '--output=json'] }}"
  check_mode: false
  changed_when: false
  no_log: true
  register: __ocp_install_proxy

- name: Change it
  vars:
    __ocp_install_current: "{{ (__ocp_install_proxy.stdout | from_json).spec | default({}) }}"
    __ocp_install_wanted:
      httpProxy: "{{ ocp_install_ibm_cloud_http_proxy | trim }}"
      httpsProxy: "{{ ocp_install_ibm_cloud_http_proxy | trim }}"
      noProxy: >-
        {{ ((__ocp_install_current.noProxy | default('')).split(',') + __ocp_install_no_proxy + [__ocp_install_offer.direct_link])
           | select | unique | join(',') }}
  when: __ocp_install_current | combine(__ocp_install_wanted) != __ocp_install_current
  ansible.builtin.command:
    argv: "{{ __ocp_install_oc + ['patch', 'proxies.config.openshift.io/cluster', '--type=merge', '--patch-file=/dev/stdin'] }}"
    stdin: "{{ {'spec': __ocp_install_wanted} | to_json }}"
  changed_when: true
  no_log: "{{ '@' in ocp_install_ibm_cloud_http_proxy }}"
