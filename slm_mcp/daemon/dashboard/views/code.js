export const mount = () => async () => {};
