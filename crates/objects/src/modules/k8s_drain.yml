- name: Drain a node, and wait until its pods are gone
  slipway.infra.k8s_drain:
    name: worker-2
    delete_options:
      ignore_daemonsets: true
      wait_timeout: 600

- name: Let it take pods again
  slipway.infra.k8s_drain:
    name: worker-2
    state: uncordon
