# Apply this once a coordinator is ready, after
#   leader=pod/$(kubectl get endpoints evobook -o jsonpath="{.subsets[0].addresses[0].targetRef.name}")
#   token=$(kubectl exec "$leader" -- evobook token create kubernetes)
#   kubectl exec "$leader" -- evobook contributor trust kubernetes
#   kubectl create secret generic evobook-worker --from-literal=token="$token"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: evobook-worker
spec:
  selector:
    matchLabels: {app: evobook-worker}
  template:
    metadata:
      labels: {app: evobook-worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      # On SIGTERM a worker delivers what it has finished, and hands back its other jobs.
      terminationGracePeriodSeconds: 15
      containers:
        - name: worker
          # A release's kubernetes-workers.yaml names its published image here. This is one that you have built.
          image: evobook:0.2.0
          args: [work, "http://evobook:7070", --normal-priority]
          env:
            - name: EVOBOOK_TOKEN
              valueFrom:
                secretKeyRef: {name: evobook-worker, key: token}
            - name: EVOBOOK_CORES
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          # No CPU limit, since throttling would lose clocked games on time.
          resources:
            requests: {cpu: "4", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
# Needs an adapter that serves Prometheus's evobook_jobs_queued as an external metric.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: evobook-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: evobook-worker}
  minReplicas: 1
  maxReplicas: 50
  metrics:
    - type: External
      external:
        metric: {name: evobook_jobs_queued}
        # An open-ended campaign counts as 10,000 jobs, and so asks for 50 workers.
        target: {type: AverageValue, averageValue: "200"}
