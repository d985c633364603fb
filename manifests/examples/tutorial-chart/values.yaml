image: nginx:1.27
replicas: 2
greeting: Hello from the fleet
