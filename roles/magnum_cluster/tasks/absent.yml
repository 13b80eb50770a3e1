---
- name: Delete the kubeconfig
  when: __magnum_cluster.kubeconfig is not none
  slipway.infra.magnum_kubeconfig:
    _role_options: "{{ __magnum_cluster.kubeconfig }}"

- name: Delete the cluster, with its node groups
  slipway.infra.magnum_cluster:
    _role_options: "{{ __magnum_cluster.cluster }}"
  register: magnum_cluster_result

# Check mode has not deleted the cluster, so the module would refuse to delete its template.
- name: Delete the template and its replaced versions
  when: __magnum_cluster.template is not none and not (ansible_check_mode and magnum_cluster_result is changed)
  slipway.infra.magnum_cluster_template:
    _role_options: "{{ __magnum_cluster.template }}"

- name: Report the template that would be deleted after the cluster
  when: __magnum_cluster.template is not none and ansible_check_mode and magnum_cluster_result is changed
  ansible.builtin.debug:
    msg: "Would delete the cluster template {{ __magnum_cluster.template.name }}."
  changed_when: true
