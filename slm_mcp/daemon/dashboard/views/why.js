export const why = () => null;
