---
# ocp_install includes this file once the bootstrap is complete. The file needs none of this role's variables.
- name: Stop serving the bootstrap machine's ignition file, which holds the cluster's keys
  ansible.builtin.file:
    path: /var/www/html/ignition/bootstrap.ign
    state: absent

- name: Check whether this role manages the load balancer
  ansible.builtin.stat:
    path: /var/lib/slipway/haproxy.applied
  register: __ocp_bastion_balancer

- name: Take the bootstrap machine out of the load balancer
  when: __ocp_bastion_balancer.stat.exists
  block:
    - name: Record that later runs must omit the bootstrap machine
      ansible.builtin.copy:
        dest: /var/lib/slipway/bootstrap-retired
        content: ""
        mode: "0644"

    - name: Remove the bootstrap machine from haproxy.cfg
      ansible.builtin.lineinfile:
        path: /etc/haproxy/haproxy.cfg
        regexp: "^ +server bootstrap "
        state: absent
        validate: haproxy -c -f %s

    - name: Reload haproxy
      ansible.builtin.command:
        argv: [sh, -s, "{{ __ocp_bastion_mode }}", haproxy, reload-or-restart, "6443", /etc/haproxy/haproxy.cfg]
        stdin: "{{ lookup('ansible.builtin.file', 'apply_config.sh') }}"
      check_mode: false
      register: __ocp_bastion_reload
      changed_when: __ocp_bastion_reload.stdout | length > 0
