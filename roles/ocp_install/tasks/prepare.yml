---
- name: Create an empty draft directory, discarding any from an interrupted run
  ansible.builtin.file:
    path: "{{ __ocp_install.draft }}"
    state: "{{ __ocp_install_draft_state }}"
    mode: "0700"
  loop: [absent, directory]
  loop_control:
    loop_var: __ocp_install_draft_state

- name: Mirror the release
  when: __ocp_install.offer.registry is not none
  ansible.builtin.include_tasks: mirror.yml

- name: Download the installer
  ansible.builtin.script:
    cmd: >-
      fetch.sh {{ __ocp_install.installer.url | quote }} {{ __ocp_install.installer.sha256 | quote }}
      openshift-install {{ __ocp_install.draft | quote }}
    creates: "{{ __ocp_install.draft }}/openshift-install"

- name: Write install-config.yaml, and a copy that the installer does not consume
  ansible.builtin.copy:
    content: "{{ __ocp_install_new.input.install_config }}"
    dest: "{{ __ocp_install.draft }}/{{ __ocp_install_config_name }}"
    mode: "0600"
  diff: false
  loop: [install-config.yaml, install-config.yaml.used]
  loop_control:
    loop_var: __ocp_install_config_name

- name: Generate the manifests
  ansible.builtin.command:
    argv: "{{ [__ocp_install.draft ~ '/openshift-install', 'create', 'manifests', '--dir', __ocp_install.draft] + __ocp_install_flags }}"
  environment: "{{ __ocp_install_override }}"
  changed_when: true

- name: Make the masters unschedulable, if there are enough workers
  when: not __ocp_install_new.input.masters_take_pods
  ansible.builtin.replace:
    path: "{{ __ocp_install.draft }}/manifests/cluster-scheduler-02-config.yml"
    regexp: "mastersSchedulable: true"
    replace: "mastersSchedulable: false"

- name: Add the MachineConfigs for chrony and kernel arguments
  ansible.builtin.copy:
    content: "{{ __ocp_install_manifest.content }}"
    dest: "{{ __ocp_install.draft }}/openshift/{{ __ocp_install_manifest.name }}.yaml"
    mode: "0600"
  loop: "{{ __ocp_install_new.input.machine_configs }}"
  loop_control:
    loop_var: __ocp_install_manifest
    label: "{{ __ocp_install_manifest.name }}"

- name: Generate the ignition files
  ansible.builtin.command:
    argv: "{{ [__ocp_install.draft ~ '/openshift-install', 'create', 'ignition-configs', '--dir', __ocp_install.draft] + __ocp_install_flags }}"
  environment: "{{ __ocp_install_override }}"
  changed_when: true

# Until this rename no node has used the draft, so it is safe to discard. Afterwards the files are never regenerated.
- name: Rename the draft to the cluster's install directory
  ansible.builtin.command:
    argv: [mv, --no-target-directory, "{{ __ocp_install.draft }}", "{{ __ocp_install.folder }}"]
  changed_when: true
