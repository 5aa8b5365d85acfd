# A training Job that checks its model's shapes before it starts. Replace the two images with your own.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      enableServiceLinks: false # a Service named shaped would set SHAPED_PORT
      initContainers:
        # With restartPolicy Always it is a sidecar (Kubernetes 1.29 or later): it starts first and ends with the Job.
        - name: shaped
          image: shaped:0.2.0
          restartPolicy: Always
          args: [--host, 127.0.0.1]
          startupProbe:
            exec: # the kubelet's own HTTP probe cannot reach the pod's loopback
              command: [bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8080"]
            periodSeconds: 1
            failureThreshold: 30
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: spool, mountPath: /tmp}
      containers:
        - name: train
          image: trainer:latest # holds train.py, the Python package, and model.json: a saved trace (docs/torch.md)
          env:
            - {name: SHAPED_URL, value: "http://127.0.0.1:8080"}
          command:
            - sh
            - -c
            - |
              python3 -c 'import shaped
              shaped.infer("model.json", bind={"batch": 32, "height": 512, "width": 512}).raise_for_errors()' &&
              exec python3 train.py
      volumes:
        - name: spool
          emptyDir: {sizeLimit: 9Gi}
