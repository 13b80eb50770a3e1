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
        {{ ((__ocp_install_current.noProxy | default('')).split(',') + __ocp_install.no_proxy + [__ocp_install.offer.direct_link])
           | select | unique | join(',') }}
  when: __ocp_install_current | combine(__ocp_install_wanted) != __ocp_install_current
  block:
    - name: Refuse to erase the image registry
      when:
        - "'emptyDir' in __ocp_install_registry_storage and __ocp_install_registry_spec.managementState != 'Removed'"
        - not ocp_install_ephemeral_registry | bool
      ansible.builtin.fail:
        msg: >-
          A change of proxy restarts every node, which would erase the image registry's images: they are on emptyDir.
          Copy those that you need to another registry, and set ocp_install_ephemeral_registry to true.

    - name: Set the proxy
      ansible.builtin.command:
        argv: "{{ __ocp_install_patch + ['proxies.config.openshift.io/cluster', '--patch-file=/dev/stdin'] }}"
        stdin: "{{ {'spec': __ocp_install_wanted} | to_json }}"
      check_mode: false
      changed_when: true
      no_log: "{{ '@' in ocp_install_ibm_cloud_http_proxy }}"
