---
- name: Retire it on {{ __ocp_install_bastion }}
  delegate_to: "{{ __ocp_install_bastion }}"
  block:
    - name: Stop serving its ignition file, which holds the cluster's keys
      ansible.builtin.file:
        path: /var/www/html/ignition/bootstrap.ign
        state: absent

    - name: See whether ocp_bastion runs the load balancer
      ansible.builtin.stat:
        path: /var/lib/slipway/haproxy.applied
      register: __ocp_install_balancer

    - name: Take it out of the load balancer
      when: __ocp_install_balancer.stat.exists
      block:
        - name: Tell ocp_bastion to leave it out from now on
          ansible.builtin.copy:
            dest: /var/lib/slipway/bootstrap-retired
            content: ""
            mode: "0644"

        - name: Remove its lines
          ansible.builtin.lineinfile:
            path: /etc/haproxy/haproxy.cfg
            regexp: "^ +server bootstrap "
            state: absent
            validate: haproxy -c -f %s

        - name: Have haproxy take that up
          ansible.builtin.command:
            argv: [sh, -s, "{{ 'check' if ansible_check_mode else 'run' }}", haproxy, reload-or-restart, "6443", /etc/haproxy/haproxy.cfg]
            stdin: "{{ lookup('ansible.builtin.file', role_path ~ '/../ocp_bastion/files/apply_config.sh') }}"
          check_mode: false
          register: __ocp_install_reload
          changed_when: __ocp_install_reload.stdout | length > 0
