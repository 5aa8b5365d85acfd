# A shared service. The daemon is stateless, so it scales by replicas. Replace the image with your own, and first run:
#   kubectl create secret generic shaped --from-literal=token="$(openssl rand -hex 32)"
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shaped
spec:
  selector:
    matchLabels: {app: shaped}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  template:
    metadata:
      labels: {app: shaped}
    spec:
      enableServiceLinks: false # the Service below would set SHAPED_PORT
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30 # more than the pause below and --drain
      containers:
        - name: shaped
          image: shaped:0.2.0
          args: [--access-log]
          env:
            - name: SHAPED_TOKEN
              valueFrom:
                secretKeyRef: {name: shaped, key: token}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          lifecycle:
            preStop:
              exec: # goes on accepting until the Service has stopped sending
                command: [sleep, "5"]
          resources: # the workers and the memory cap follow the limits
            requests: {cpu: "1", memory: 512Mi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: spool, mountPath: /tmp}
      volumes:
        - name: spool
          emptyDir: {sizeLimit: 9Gi} # more than --max-spool
---
apiVersion: v1
kind: Service
metadata:
  name: shaped
spec:
  selector: {app: shaped}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: shaped
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: shaped}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
