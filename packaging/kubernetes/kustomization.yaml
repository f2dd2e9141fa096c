apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources: [agent.yaml, retention.yaml]

# The map's name follows its contents, so a changed config replaces the agent.
configMapGenerator:
  - name: sexton
    files: [sexton.yaml]

# Set newName to where you have pushed the image.
images:
  - {name: sexton, newName: sexton, newTag: 0.1.0}
