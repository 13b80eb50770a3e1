# The rights that each Kubernetes module needs. Apply this file, and bind the roles that you use.
---
# Bind this in a namespace. It is enough to manage the claims there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-pvc}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, patch, delete]}
  # To learn that a claim waits for its first pod, or why it does not bind.
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}
  # To be sure that no pod uses a claim that is to be deleted, and that none will. `force` does without.
  - {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
---
# Bind this in the cluster, for pvc's reclaim_policy, which is a field of the volume.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-pvc-reclaim-policy}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, patch]}
---
# Bind this with slipway-pvc in each namespace concerned, for pvc_copy and statefulset_storage, and for pvc's migrate,
# restore, recover and moved_from.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-transfer}
rules:
  # The record of a transfer.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, patch, delete]}
  # The mover. Its log, which shows the progress, is optional.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # For stop_workloads.
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [patch]}
---
# Bind this in the cluster, for migrate, restore, recover and moved_from, and for a pvc_copy to another namespace.
# Whoever may patch volumes can give anyone's data to a claim of their own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-swap-volumes}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, patch]}
  - {apiGroups: [storage.k8s.io], resources: [csidrivers, csinodes, storageclasses], verbs: [list, watch]}
---
# Bind this with slipway-transfer, for statefulset_storage.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-statefulset-storage}
rules:
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, create, patch, delete]}
---
# Bind this in a namespace, or in the cluster for all_namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-pvc-info}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list]}
---
# For create_namespace, and for static_volumes and nfs_provisioner.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-create-namespace}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, create]}
---
# Optional, and bound in the cluster. With it a module can refuse a claim that will not bind, and say
# which pods use one. Without it, a data_source and the growth of a volume made by hand need `force`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-diagnosis}
rules:
  - apiGroups: [""]
    resources: [events, namespaces, persistentvolumeclaims, persistentvolumes, pods]
    verbs: [get, list, watch]
  - {apiGroups: [storage.k8s.io], resources: [csidrivers, csinodes, storageclasses], verbs: [list, watch]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-persistent-volume}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
  # To see that a Bound volume's claim is on its way out.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-storage-class}
rules:
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch, create, patch, delete]}
  # To be sure that no volume needs a class of the NFS provisioner. `force` does without.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [list]}
---
# Bind this in the cluster. Whoever may create a privileged pod can take over a node, so this is
# close to cluster-admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-nfs-provisioner}
rules:
  - apiGroups: [""]
    resources: [persistentvolumeclaims, persistentvolumes, serviceaccounts, services]
    verbs: &all [get, list, watch, create, patch, delete]
  - {apiGroups: [apps], resources: [deployments], verbs: *all}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: *all}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: *all
  - {apiGroups: [""], resources: [endpoints], verbs: [get, delete]}
  # To keep pods from the in-cluster server.
  - {apiGroups: [networking.k8s.io, crd.projectcalico.org], resources: [networkpolicies], verbs: *all}
  - {apiGroups: [cilium.io], resources: [ciliumnetworkpolicies], verbs: *all}
  - {apiGroups: [crd.projectcalico.org], resources: [ippools], verbs: [list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  # To be sure that nothing mounts a server that is to go.
  - {apiGroups: [""], resources: [pods, replicationcontrollers], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [daemonsets, replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
  # For the Pod Security label of a namespace that it made.
  - {apiGroups: [""], resources: [namespaces], verbs: [patch]}
  # An account can grant only what it has, and the provisioner needs these.
  - {apiGroups: [""], resources: [endpoints], verbs: [create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [update]}
  - apiGroups: [security.openshift.io]
    resources: [securitycontextconstraints]
    resourceNames: [hostmount-anyuid, privileged]
    verbs: [use]
---
# Bind this in the cluster. Whoever may approve a kubelet's certificate can become any node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-openshift-nodes}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests], verbs: [list, watch]}
  - {apiGroups: [certificates.k8s.io], resources: [certificatesigningrequests/approval], verbs: [patch]}
  - apiGroups: [certificates.k8s.io]
    resources: [signers]
    resourceNames: [kubernetes.io/kube-apiserver-client-kubelet, kubernetes.io/kubelet-serving]
    verbs: [approve]
  # For `room_for_routers`.
  - {apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [get]}
  - {apiGroups: [config.openshift.io], resources: [schedulers], verbs: [get, patch]}
  # For `leaving`, in the namespace openshift-image-registry.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
---
# Bind this in the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-openshift-version}
rules:
  - {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [list, watch, patch]}
  - {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [list, watch]}
  - {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigpools], verbs: [list, watch]}
  # For `version`, in the namespace openshift-image-registry.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  # Optional: with these, a wait covers a change of proxy that the pools have yet to notice.
  # A machine config holds the pull secret.
  - {apiGroups: [config.openshift.io], resources: [proxies], verbs: [list]}
  - {apiGroups: [machineconfiguration.openshift.io], resources: [machineconfigs], verbs: [get, list, watch]}
---
# For k8s, k8s_json_patch and k8s_info. Change the first rule to the kinds that your tasks manage. k8s_info needs only
# get, list and watch. Check mode needs the same rights as a real run, because it sends dry runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-k8s}
rules:
  - apiGroups: ["", apps]
    resources: [configmaps, deployments, namespaces, secrets, services]
    verbs: [get, list, watch, create, patch, update, delete]
  # Optional: with these, a wait says why pods do not run.
  - {apiGroups: ["", apps], resources: [events, pods, replicasets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  # Optional: with these, the warning about a deletion names the claims whose data it erases.
  - {apiGroups: ["", apps], resources: [persistentvolumeclaims, persistentvolumes, statefulsets], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-k8s-scale}
rules:
  - {apiGroups: [apps], resources: [deployments, replicasets, statefulsets], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments/scale, replicasets/scale, statefulsets/scale], verbs: [patch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, patch]}
---
# Bind this in the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-k8s-drain}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  # `delete` is only for disable_eviction.
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, delete]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-k8s-log}
rules:
  - {apiGroups: [""], resources: [pods, pods/log], verbs: [get, list]}
  # For a `kind` other than Pod.
  - {apiGroups: [apps, batch], resources: [daemonsets, deployments, jobs, statefulsets], verbs: [get]}
---
# Bind this in a namespace. It is enough to manage the snapshots there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-volume-snapshot}
rules:
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [get, list, watch, create, patch, delete]}
  # To check the claim, and to be sure that none is being restored from a snapshot that is to be deleted.
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch]}
  # Optional, and effective only if bound in the cluster. With these, a wrong class is refused before
  # the snapshot is created, and a deletion says whether it erases the data.
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch]}
  - apiGroups: [snapshot.storage.k8s.io]
    resources: [volumesnapshotclasses, volumesnapshotcontents]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-volume-snapshot-class}
rules:
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses], verbs: [list, watch, create, patch, delete]}
  # Optional: to warn about unfinished snapshots of a class that is to be deleted.
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshots], verbs: [list, watch]}
---
# Bind this in the cluster, or in a namespace for a report on that one. Only the first rule is required.
# It also gives pvc_info its used_by, workloads and reclaim_policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-storage-info}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [snapshot.storage.k8s.io], resources: [volumesnapshotclasses, volumesnapshots], verbs: [list]}
  # To find unused claims, and why a claim is Pending.
  - {apiGroups: [""], resources: [events, pods, replicationcontrollers], verbs: [list]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
  # To find interrupted transfers. This right shows the contents of every ConfigMap.
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}
---
# Bind this in the cluster, for storage_info's `usage`. It opens the kubelet's whole API, through which
# its holder can run commands in any pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-storage-usage}
rules:
  - {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
