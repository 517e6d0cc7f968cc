readers +=
analyses +=
