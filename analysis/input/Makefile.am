readers +=
