# The rights that each Kubernetes module needs. Apply this file, and bind the roles that you use.
---
# Bind this in a namespace. It is enough to manage the claims there.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-pvc}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, patch, delete]}
  # To be sure that no pod uses a claim that is to be deleted. `force` does without.
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
# Bind this in a namespace, or in the cluster for all_namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-pvc-info}
rules:
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list]}
---
# For create_namespace, and for the static_volumes role and nfs_provisioner.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-create-namespace}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, create]}
---
# Optional. With it a module can say why a claim does not bind, and which pods use it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-diagnosis}
rules:
  - apiGroups: [""]
    resources: [events, namespaces, persistentvolumeclaims, persistentvolumes, pods]
    verbs: [get, list, watch]
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-persistent-volume}
rules:
  - {apiGroups: [""], resources: [persistentvolumes], verbs: [get, list, watch, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-storage-class}
rules:
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch, create, patch, delete]}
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
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [endpoints], verbs: [get, delete]}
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
---
# Bind this in the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: slipway-openshift-version}
rules:
  - {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [list, watch, patch]}
  - {apiGroups: [config.openshift.io], resources: [clusteroperators], verbs: [list, watch]}
